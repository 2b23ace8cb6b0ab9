package fulltext

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Rarity is the weight of a key that found of all passages have.
func (k Key) Rarity(found, all int) float64 {
	return k.Weight * math.Log(1+(float64(max(all-found, 0))+0.5)/(float64(found)+0.5))
}

// Score is BM25 for the Terms of a passage, with no regard to length: passages are about equally long.
func Score(keys []Key, rarity []float64, terms string) (score float64) {
	const k1 = 1.2
	for i, key := range keys {
		n := float64(key.Count(terms))
		score += rarity[i] * n * (k1 + 1) / (n + k1)
	}
	return score
}

// Best returns the ids of the n highest scores, highest first.
func Best(scores map[int64]float64, n int) []int64 {
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return ids[:min(n, len(ids))]
}

// Fuse joins rankings whose scores cannot be compared, by the reciprocal of each place.
func Fuse(n int, rankings ...[]int64) []int64 {
	scores := map[int64]float64{}
	for _, ranking := range rankings {
		for place, id := range ranking {
			scores[id] += 1 / float64(60+place)
		}
	}
	return Best(scores, n)
}

// Pack stores an embedding, scaled to length one, as little-endian floats.
func Pack(vector []float32) []byte {
	length := 0.0
	for _, v := range vector {
		length += float64(v) * float64(v)
	}
	length = cmp.Or(math.Sqrt(length), 1)
	packed := make([]byte, 0, 4*len(vector))
	for _, v := range vector {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(v/float32(length)))
	}
	return packed
}

// Similarity is the cosine of two packed embeddings, or 0 when their sizes differ.
func Similarity(a, b []byte) float64 {
	var sum float32
	for i := 0; i+4 <= len(a) && len(a) == len(b); i += 4 {
		sum += math.Float32frombits(binary.LittleEndian.Uint32(a[i:])) * math.Float32frombits(binary.LittleEndian.Uint32(b[i:]))
	}
	return float64(sum)
}
