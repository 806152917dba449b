package rules

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
)

// A seed's position is often a key, and must be read back. So where a table hashes, it is stored encrypted under the hash key.

const sealedPrefix = "sealed:"

// sealer encrypts under a key that follows from a hash's own.
type sealer struct {
	sum func(text string) []byte
}

func (s *sealer) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(s.sum("\xfflandfall position key")) // the size is right
	aead, _ := cipher.NewGCM(block)
	return aead
}

func (s *Set) sealers() (all []*sealer) {
	if s != nil {
		for _, r := range s.secrets {
			if r.Step != nil {
				all = append(all, r.Step.sealer)
			}
		}
	}
	return all
}

// Seals reports whether [Set.Seal] hides anything.
func (s *Set) Seals() bool { return len(s.sealers()) > 0 }

// Seal returns text as it may be stored. One text always gives the same, so that positions can be compared.
func (s *Set) Seal(text string) string {
	if text == "" || !s.Seals() {
		return text
	}
	own := s.sealers()[0]
	aead := own.cipher()
	nonce := own.sum("\xfflandfall position " + text)[:aead.NonceSize()]
	return sealedPrefix + base64.RawStdEncoding.EncodeToString(aead.Seal(slices.Clone(nonce), nonce, []byte(text), nil))
}

// Unseal reverses [Set.Seal]. It returns any other text as it is.
func (s *Set) Unseal(stored string) (string, error) {
	encoded, isSealed := strings.CutPrefix(stored, sealedPrefix)
	if !isSealed {
		return stored, nil
	}
	sealed, _ := base64.RawStdEncoding.DecodeString(encoded) // what is not whole does not open
	for _, own := range s.sealers() {
		aead := own.cipher()
		if size := aead.NonceSize(); len(sealed) >= size {
			if text, err := aead.Open(nil, sealed[:size], sealed[size:], nil); err == nil {
				return string(text), nil
			}
		}
	}
	return "", errors.New("the seed's position is stored under a hash key that these options lack: finish the seed with the key that it began with")
}
