package script

import (
	"context"
	"slices"

	"belfry/ent"
	"belfry/ent/grant"
	entscript "belfry/ent/script"
	"belfry/ent/scriptfolder"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// treeLock serializes changes of the tree, so that two moves at once cannot make a cycle.
const treeLock = "script folders"

// Folders returns the folders that the viewer may read, by name.
func (s *Service) Folders(ctx context.Context) ([]*ent.ScriptFolder, error) {
	return s.DB.Read.ScriptFolder.Query().Order(db.ByName, scriptfolder.ByID()).All(ctx)
}

// CreateFolder makes a folder that belongs to the viewer.
func (s *Service) CreateFolder(ctx context.Context, in api.CreateScriptFolderInput) (*ent.ScriptFolder, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if err := access.MayCreate(ctx, ent.TypeScriptFolder); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.ScriptFolder, error) {
		create := tx.ScriptFolder.Create().SetOwnerID(viewer.ID)
		if err := applyFolder(ctx, tx, create.Mutation(), &ent.ScriptFolder{OwnerID: viewer.ID}, in.Name, in.ParentID); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// UpdateFolder renames or moves a folder.
func (s *Service) UpdateFolder(ctx context.Context, id string, in api.UpdateScriptFolderInput) (*ent.ScriptFolder, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.ScriptFolder, error) {
		old, err := access.ForWrite(ctx, "folder", tx.ScriptFolder.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.ScriptFolder.UpdateOne(old)
		if err := applyFolder(ctx, tx, update.Mutation(), old, api.Or(in.Name, old.Name), in.ParentID); err != nil {
			return nil, err
		}
		return update.Save(ctx)
	})
}

func applyFolder(ctx context.Context, tx *db.Tx, m *ent.ScriptFolderMutation, old *ent.ScriptFolder, name string, parentID *string) error {
	name, err := apperr.Name("name", name)
	if err != nil {
		return err
	}
	m.SetName(name)
	if parentID == nil || *parentID == api.Or(old.ParentID, "") {
		return nil
	}
	if err := checkMove(ctx, tx, "parentId", old.OwnerID, *parentID); err != nil {
		return err
	}
	if *parentID == "" {
		m.ClearParentID()
		return nil
	}
	above, err := Ancestry(ctx, tx.Client, parentID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(above, func(f *ent.ScriptFolder) bool { return f.ID == old.ID }) {
		return apperr.Invalid("parentId", "a folder cannot be moved into itself")
	}
	m.SetParentID(*parentID)
	return nil
}

// checkMove checks that the viewer may move a script or folder into a folder, or to the top if folderID is empty.
// A move changes who has access, so like sharing it is only for the owner and admins.
func checkMove(ctx context.Context, tx *db.Tx, field, ownerID, folderID string) error {
	if viewer := access.From(ctx); !viewer.Admin && viewer.ID != ownerID {
		return apperr.Forbidden("only its owner or an admin may move it")
	}
	if err := tx.LockName(ctx, treeLock); err != nil || folderID == "" {
		return err
	}
	writable, err := tx.ScriptFolder.Query().Where(scriptfolder.ID(folderID)).Exist(access.Writable(ctx))
	if err == nil && !writable {
		return apperr.Invalid(field, "there is no such folder that you may add to")
	}
	return err
}

// DeleteFolder removes a folder that is empty.
func (s *Service) DeleteFolder(ctx context.Context, id string) (string, error) {
	return id, s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.LockName(ctx, treeLock); err != nil {
			return err
		}
		if _, err := access.ForWrite(ctx, "folder", tx.ScriptFolder.Get, id); err != nil {
			return err
		}
		scripts, err := tx.Script.Query().Where(entscript.FolderID(id)).Exist(ctx)
		if err != nil {
			return err
		}
		folders, err := tx.ScriptFolder.Query().Where(scriptfolder.ParentID(id)).Exist(ctx)
		if err != nil {
			return err
		}
		if scripts || folders {
			return apperr.Conflict("the folder is not empty; move or delete what is in it first")
		}
		if err := tx.ScriptFolder.DeleteOneID(id).Exec(ctx); err != nil {
			return err
		}
		_, err = tx.Grant.Delete().Where(grant.ResourceID(id)).Exec(access.System(ctx))
		return err
	})
}

// Ancestry returns a folder and those above it, innermost first, whoever may read them.
func Ancestry(ctx context.Context, c *ent.Client, id *string) ([]*ent.ScriptFolder, error) {
	var folders []*ent.ScriptFolder
	for id != nil {
		folder, err := c.ScriptFolder.Get(access.System(ctx), *id)
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
		id = folder.ParentID
	}
	return folders, nil
}

// CanEditFolder reports whether the viewer may change a folder and add to it.
func (s *Service) CanEditFolder(ctx context.Context, id string) (bool, error) {
	return loader.Has(ctx, "writable script folders", id, func(ctx context.Context, ids []string) ([]string, error) {
		return s.DB.Read.ScriptFolder.Query().Where(scriptfolder.IDIn(ids...)).IDs(access.Writable(ctx))
	})
}
