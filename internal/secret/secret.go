// Package secret encrypts what is stored, and signs what is handed out, with the installation's key.
// It also masks secrets in what comes back. Where a secret may go is not decided here: see internal/variable/secrets.go.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"belfry/internal/i18n"
)

// KeyFile is the name of the generated key in the data folder.
const KeyFile = "secret.key"

// ErrWrongKey means that a value was sealed with another key, or was damaged.
var ErrWrongKey = i18n.Errorf("a stored secret cannot be decrypted with this BELFRY_SECRET_KEY")

// Box seals with AES-256-GCM and signs with HMAC-SHA256, each under its own derived key.
type Box struct {
	aead    cipher.AEAD
	signKey []byte
}

// New derives a Box from the installation's key.
func New(key string) (*Box, error) {
	keys, err := hkdf.Key(sha256.New, []byte(key), nil, "belfry secrets v1", 64)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:32])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Box{aead: aead, signKey: keys[32:]}, err
}

// Load uses key or, when that is empty, the key file in dir, which it generates the first time.
func Load(key, dir string) (*Box, error) {
	if key != "" {
		return New(key)
	}
	path := filepath.Join(dir, KeyFile)
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = generate(path); err == nil {
			stored, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the secret key: %w", err)
	}
	return New(strings.TrimSpace(string(stored)))
}

// generate links a finished file into place, so that processes that start together agree on one key.
func generate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = fmt.Fprintln(f, rand.Text()+rand.Text())
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Seal encrypts a value for a column whose name ends in _sealed. Empty stays empty.
func (b *Box) Seal(plain []byte) []byte {
	if len(plain) == 0 {
		return nil
	}
	return b.aead.Seal(nil, nil, plain, nil)
}

// Open decrypts what Seal made.
func (b *Box) Open(sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	plain, err := b.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}

// Sign returns a URL-safe signature of message. One made for a purpose is void for any other.
func (b *Box) Sign(purpose, message string) string {
	mac := hmac.New(sha256.New, b.signKey)
	mac.Write([]byte(purpose + "\x00" + message))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Verify checks a signature in constant time.
func (b *Box) Verify(purpose, message, signature string) bool {
	return hmac.Equal([]byte(b.Sign(purpose, message)), []byte(signature))
}
