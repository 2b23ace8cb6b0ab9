// Package demo loads a generated sales database, with an agent, a flow and a dashboard on it.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/ent/model"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/manifest"
	"belfry/internal/source/datasource"
)

const databaseName = "Demo sales"

var (
	//go:embed reports.yaml
	reports string
	//go:embed analyst.yaml
	analyst string
)

// Service loads the demo.
type Service struct {
	DB        *db.DB
	Data      *datasource.Service
	Manifests *manifest.Service
}

// Load gives the first admin whatever they lack of the demo, and says what it did. The agent needs a model; the rest does not.
func (s Service) Load(ctx context.Context) (done []string, err error) {
	admin, err := s.DB.Read.User.Query().Where(user.Admin(true), user.Disabled(false)).Order(user.ByID()).First(access.System(ctx))
	if ent.IsNotFound(err) {
		return nil, apperr.Conflict("there is no admin yet: open the link that belfry serve prints, or use belfry user create --admin")
	} else if err != nil {
		return nil, err
	}
	viewers, err := access.Viewers(ctx, s.DB.Read, admin.ID)
	if err != nil {
		return nil, err
	}
	ctx = access.As(ctx, viewers[admin.ID])
	loaded, err := s.DB.Read.Database.Query().Where(database.Name(databaseName)).Exist(ctx)
	if err == nil && !loaded {
		done = append(done, "Created the database "+databaseName)
		_, err = s.Data.CreateFromCSV(ctx, databaseName, map[string]io.Reader{"sales": sales(time.Now())})
	}
	if err != nil {
		return nil, err
	}
	files := []string{reports}
	chat, err := s.DB.Read.Model.Query().Where(model.KindEQ(model.KindCHAT)).Order(model.ByID()).First(ctx)
	if ent.MaskNotFound(err) != nil {
		return nil, err
	} else if chat != nil {
		files = append(files, strings.Replace(analyst, "MODEL", fmt.Sprintf("%q", chat.Name), 1))
	}
	for _, file := range files {
		changes, err := s.Manifests.Apply(ctx, api.ApplyManifestInput{Yaml: file, FileName: "demo", CreateOnly: true})
		if err != nil {
			return done, err
		}
		for _, change := range changes {
			if change.Action == api.ManifestActionCreate {
				done = append(done, fmt.Sprintf("Created the %s %s", change.Kind, change.Name))
			}
		}
	}
	if chat == nil {
		done = append(done, "For the agent, add a model under Settings › Providers and run belfry demo again.")
	}
	return append(done, "Sign in as "+admin.Email+", and press Run now on a demo schedule."), nil
}

// sales is orders from 120 days before today to 60 after, so that the demo's schedules have a yesterday for a while.
func sales(today time.Time) io.Reader {
	random := rand.New(rand.NewPCG(1, 2))
	regions := []string{"North", "North", "South", "East", "West", "West", "West"}
	channels := []string{"Web", "Web", "Shop", "Partner"}
	products := []string{"Desk", "Chair", "Lamp", "Shelf", "Monitor arm"}
	prices := []float64{420, 189, 49.9, 135, 79}
	var csv strings.Builder
	csv.WriteString("day,region,channel,product,units,amount\n")
	for offset := -120; offset <= 60; offset++ {
		day := today.AddDate(0, 0, offset)
		orders := 50 + offset/8 + random.IntN(15)
		if day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
			orders /= 2
		}
		for range orders {
			product := random.IntN(len(products))
			units := 1 + random.IntN(3)
			fmt.Fprintf(&csv, "%s,%s,%s,%s,%d,%.2f\n", day.Format(time.DateOnly), regions[random.IntN(len(regions))],
				channels[random.IntN(len(channels))], products[product], units, float64(units)*prices[product])
		}
	}
	return strings.NewReader(csv.String())
}
