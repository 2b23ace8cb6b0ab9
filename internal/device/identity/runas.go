package identity

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"belfry/ent"
	"belfry/ent/runasuser"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
)

// RunAsUsers returns those that the viewer may use, by name.
func (s *Service) RunAsUsers(ctx context.Context) ([]*ent.RunAsUser, error) {
	return s.db.Read.RunAsUser.Query().Order(db.ByName).All(ctx)
}

// RunAsUser returns nil for one that the viewer cannot see.
func (s *Service) RunAsUser(ctx context.Context, id string) (*ent.RunAsUser, error) {
	return db.OrNil(s.db.Read.RunAsUser.Get(ctx, id))
}

// CreateRunAsUser is for admins and the owners of a pool.
func (s *Service) CreateRunAsUser(ctx context.Context, in api.CreateRunAsUserInput) (*ent.RunAsUser, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.RunAsUser, error) {
		viewer, err := fleet.PoolAdmin(ctx, tx.Client)
		if err != nil {
			return nil, err
		}
		create := tx.RunAsUser.Create().SetOwnerID(viewer.ID)
		err = s.applyRunAsUser(ctx, tx, create.Mutation(), &ent.RunAsUser{}, api.UpdateRunAsUserInput{
			Name: &in.Name, Licensed: in.Licensed, DefaultDeviceID: in.DefaultDeviceID, Credentials: in.Credentials,
		})
		if err != nil {
			return nil, err
		}
		return fleet.UniquelyNamed(create.Save(ctx))
	})
}

// UpdateRunAsUser edits a run-as user. A script that has started keeps its account.
func (s *Service) UpdateRunAsUser(ctx context.Context, id string, in api.UpdateRunAsUserInput) (*ent.RunAsUser, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.RunAsUser, error) {
		old, err := access.ForWrite(ctx, "run-as user", tx.RunAsUser.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.RunAsUser.UpdateOne(old)
		if err := s.applyRunAsUser(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		return fleet.UniquelyNamed(update.Save(ctx))
	})
}

func (s *Service) applyRunAsUser(
	ctx context.Context, tx *db.Tx, m *ent.RunAsUserMutation, old *ent.RunAsUser, in api.UpdateRunAsUserInput,
) error {
	s.changes.Note(tx, "")
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	m.SetName(name)
	if in.Licensed != nil && *in.Licensed != old.Licensed {
		stored, used, err := fleet.LockLicenses(ctx, tx)
		if err != nil {
			return err
		}
		if *in.Licensed && stored.Licenses != nil && used >= *stored.Licenses {
			return apperr.Limit("licensed", "all runner licences are in use (%d); an admin sets their number", used)
		}
		m.SetLicensed(*in.Licensed)
	}

	// Only someone who manages a device may make it the default, or add or change a credential for it.
	managed, err := tx.Device.Query().IDs(access.Writable(ctx))
	if err != nil {
		return err
	}
	switch id := api.Or(in.DefaultDeviceID, ""); {
	case in.DefaultDeviceID == nil || id == api.Or(old.DefaultDeviceID, ""):
	case id == "":
		m.ClearDefaultDeviceID()
	case slices.Contains(managed, id):
		m.SetDefaultDeviceID(id)
	default:
		return apperr.Invalid("defaultDeviceId", "there is no such device in a pool that you own")
	}
	if in.Credentials == nil {
		return nil
	}
	accounts, err := checkCredentials(in.Credentials, old.Accounts, managed)
	m.SetAccounts(accounts)
	return err
}

func checkCredentials(credentials []*api.DeviceCredentialInput, old map[string]string, managed []string) (map[string]string, error) {
	if len(credentials) > maxList {
		return nil, apperr.Limit("credentials", "a run-as user has at most %d credentials", maxList)
	}
	accounts := make(map[string]string, len(credentials))
	for i, c := range credentials {
		account, err := apperr.Name(fmt.Sprintf("credentials.%d.account", i), c.Account)
		if err != nil {
			return nil, err
		}
		field := fmt.Sprintf("credentials.%d.deviceId", i)
		switch {
		case accounts[c.DeviceID] != "":
			return nil, apperr.Invalid(field, "the device is named twice")
		case old[c.DeviceID] != account && !slices.Contains(managed, c.DeviceID):
			return nil, apperr.Invalid(field, "there is no such device in a pool that you own")
		}
		accounts[c.DeviceID] = account
	}
	return accounts, nil
}

// DeleteRunAsUser frees its licence.
func (s *Service) DeleteRunAsUser(ctx context.Context, id string) (string, error) {
	return id, s.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "run-as user", tx.RunAsUser.Get, id); err != nil {
			return err
		}
		if err := tx.RunAsUser.DeleteOneID(id).Exec(ctx); err != nil {
			return err
		}
		return s.changes.Forget(ctx, tx, id)
	})
}

// Credentials lists a run-as user's accounts on the devices that still exist.
func (s *Service) Credentials(ctx context.Context, u *ent.RunAsUser) ([]*api.DeviceCredential, error) {
	f, err := fleet.Current(ctx, s.db)
	if err != nil {
		return nil, err
	}
	var credentials []*api.DeviceCredential
	for id, account := range u.Accounts {
		if name, exists := f.Names[id]; exists {
			credentials = append(credentials, &api.DeviceCredential{DeviceID: id, DeviceName: name, Account: account})
		}
	}
	slices.SortFunc(credentials, func(a, b *api.DeviceCredential) int {
		return cmp.Or(cmp.Compare(a.DeviceName, b.DeviceName), cmp.Compare(a.DeviceID, b.DeviceID))
	})
	return credentials, nil
}

// Busy reports whether a run-as user is running a script.
func (s *Service) Busy(ctx context.Context, id string) (bool, error) {
	f, err := fleet.Current(ctx, s.db)
	if err != nil {
		return false, err
	}
	user := f.RunAsUsers[id]
	return user != nil && user.Busy, nil
}

// CanEditRunAsUser reports whether the viewer may change it.
func (s *Service) CanEditRunAsUser(ctx context.Context, id string) (bool, error) {
	return loader.Has(ctx, "writable run-as users", id, func(ctx context.Context, ids []string) ([]string, error) {
		return s.db.Read.RunAsUser.Query().Where(runasuser.IDIn(ids...)).IDs(access.Writable(ctx))
	})
}
