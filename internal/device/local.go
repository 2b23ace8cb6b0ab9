package device

import (
	"context"
	"runtime"

	"belfry/ent"
	entdevice "belfry/ent/device"
	entpool "belfry/ent/pool"
	entuser "belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
)

// LocalPool is the pool of the servers that run scripts themselves. It is shared with nobody, so only admins can use it.
const LocalPool = "This server"

// EnrollLocal gives this machine a device in LocalPool, which the first admin owns, and returns a new token for it.
// While there is no admin, the token is empty.
func (s *Service) EnrollLocal(ctx context.Context, name string) (string, error) {
	ctx = access.System(ctx)
	admin, err := s.db.Read.User.Query().Where(entuser.Admin(true), entuser.Disabled(false)).Order(entuser.ByID()).FirstID(ctx)
	if err != nil {
		return "", ent.MaskNotFound(err)
	}
	token := newToken()
	return token, s.db.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.LockName(ctx, LocalPool); err != nil {
			return err
		}
		local, err := tx.Pool.Query().Where(entpool.Name(LocalPool)).Only(ctx)
		if ent.IsNotFound(err) {
			local, err = tx.Pool.Create().SetName(LocalPool).SetOwnerID(admin).Save(ctx)
		}
		if err != nil {
			return err
		}
		s.changes.Note(tx, "")
		hash := fleet.HashToken(token)
		renewed, err := tx.Device.Update().Where(entdevice.Name(name), entdevice.PoolID(local.ID)).SetTokenHash(hash).Save(ctx)
		if err != nil || renewed > 0 {
			return err
		}
		return tx.Device.Create().SetName(name).SetPoolID(local.ID).SetCapacity(2 * runtime.NumCPU()).SetTokenHash(hash).Exec(ctx)
	})
}
