package monitor

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"belfry/internal/config/version"
	"belfry/internal/target"
)

// Traces makes a span for each attempt, with its steps, and for each GraphQL root field.
// Spans hold ids and codes, and no content.
type Traces struct{ provider *sdk.TracerProvider }

// NewTraces sends spans to an OTLP/HTTP collector at its base address.
func NewTraces(ctx context.Context, endpoint string) (*Traces, error) {
	base := strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/v1/traces")
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(base+"/v1/traces"))
	if err != nil {
		return nil, err
	}
	about := resource.NewSchemaless(attribute.String("service.name", "belfry"), attribute.String("service.version", version.String()))
	return &Traces{sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(about))}, nil
}

// Flush waits for ctx to end, and then sends the last spans.
func (t *Traces) Flush(ctx context.Context) {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = t.provider.Shutdown(ctx) // the exporter has logged it
}

// Kind traces a kind of target.
func (t *Traces) Kind(kind target.Kind) target.Kind {
	return tracedKind{kind, t.provider.Tracer("belfry")}
}

type tracedKind struct {
	target.Kind
	tracer trace.Tracer
}

func (k tracedKind) Unwrap() target.Kind { return k.Kind }

func (k tracedKind) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	ctx, span := k.tracer.Start(ctx, "run "+strings.ToLower(string(a.Schedule.TargetKind)), trace.WithAttributes(
		attribute.String("belfry.run.id", a.Run.ID),
		attribute.String("belfry.schedule.id", a.Schedule.ID),
		attribute.Int("belfry.attempt", a.Run.Attempts),
	))
	defer span.End()
	result, err := k.Kind.Run(ctx, a)
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		span.SetStatus(codes.Error, failure.Code)
	} else if _, waits := errors.AsType[*target.Waiting](err); err != nil && !waits {
		span.SetStatus(codes.Error, "error")
	}
	return result, err
}

// ExtensionName implements graphql.HandlerExtension.
func (*Traces) ExtensionName() string { return "Traces" }

// Validate implements graphql.HandlerExtension.
func (*Traces) Validate(graphql.ExecutableSchema) error { return nil }

// InterceptRootField implements graphql.RootFieldInterceptor.
func (t *Traces) InterceptRootField(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
	ctx, span := t.provider.Tracer("belfry").Start(ctx, "graphql "+graphql.GetRootFieldContext(ctx).Field.Name)
	defer span.End()
	return next(ctx)
}
