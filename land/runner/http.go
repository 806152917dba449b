package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/landfall/landfall/stage"
)

// Handler runs the steps for each POST, and answers when they have ended. It
// authenticates nobody: leave that to Cloud Run's IAM, or to a proxy. The logger,
// which may be nil, is told of each run that fails.
//
// A retried request gets the same run ID, which is the first there is of: the
// parameter run_id, the header Idempotency-Key, Cloud Scheduler's job and scheduled
// time, and Cloud Tasks' queue and task.
//
//	200  every step has finished
//	400  the request gives no usable run ID
//	409  this process is still working on that run
//	500  a step failed: retry
//	503  the server is stopping: retry
func (r *Runner) Handler(logger *slog.Logger) http.Handler {
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	var running sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		ctx, id := request.Context(), runIDOf(request)
		if request.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "use POST", http.StatusMethodNotAllowed)
			return
		}
		if _, busy := running.LoadOrStore(id, true); busy {
			http.Error(w, "this run is in progress", http.StatusConflict)
			return
		}
		defer running.Delete(id)
		report, err := r.Run(ctx, id)
		if err != nil {
			logger.ErrorContext(ctx, "run failed", "runner", r.name, "run_id", id, "error", err)
		}
		switch {
		case errors.Is(err, ErrRunID):
			http.Error(w, fmt.Sprintf("give a run_id parameter or an Idempotency-Key header: %v", err), http.StatusBadRequest)
		case report.Err() == nil:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprintln(w, report)
		case ctx.Err() != nil:
			http.Error(w, report.String(), http.StatusServiceUnavailable)
		default:
			http.Error(w, report.String(), http.StatusInternalServerError)
		}
	})
}

func runIDOf(request *http.Request) string {
	header := request.Header.Get
	pair := func(first, second string) string {
		if second == "" {
			return ""
		}
		return first + "@" + second
	}
	scheduled := header("X-CloudScheduler-ScheduleTime")
	// A job that is started by hand must not use up the ID of a run still to come.
	if at, err := time.Parse(time.RFC3339, scheduled); err == nil && time.Until(at) > time.Minute {
		scheduled = stage.NewID(time.Now())
	}
	return cmp.Or(request.URL.Query().Get("run_id"), header("Idempotency-Key"),
		pair(header("X-CloudScheduler-JobName"), scheduled), pair(header("X-CloudTasks-QueueName"), header("X-CloudTasks-TaskName")))
}

// stopTime is within the ten seconds that Cloud Run allows after SIGTERM.
const stopTime = 9 * time.Second

// Serve serves a handler until the context ends, or until SIGTERM or an interrupt.
// It then cancels the requests in progress, and waits for their answers.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	return server.Shutdown(grace)
}
