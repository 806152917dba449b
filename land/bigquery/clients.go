package bigquery

import (
	"context"
	"fmt"
	"net/http"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/impersonate"
	"cloud.google.com/go/bigquery"
	"cloud.google.com/go/bigquery/storage/managedwriter"
	"cloud.google.com/go/storage"
	"google.golang.org/api/option"
)

const cloudScope = "https://www.googleapis.com/auth/cloud-platform"

func (w *Warehouse) makeClients(ctx context.Context) error {
	creds, err := w.opts.credentials(nil)
	if err != nil {
		return fmt.Errorf("credentials: %w", err)
	}
	// The clients keep their context, and must outlive the one given to Open.
	ctx = context.WithoutCancel(ctx)
	c, authorised := &w.opts.Clients, option.WithAuthCredentials(creds)
	if c.BigQuery, err = bigquery.NewClient(ctx, w.opts.Project, authorised); err != nil {
		return err
	}
	w.closers = append(w.closers, c.BigQuery.Close)
	if w.opts.StagingURL != "" {
		if c.Storage, err = storage.NewClient(ctx, authorised); err != nil {
			return err
		}
		w.closers = append(w.closers, c.Storage.Close)
	}
	if w.opts.StorageWrite {
		if c.Write, err = managedwriter.NewClient(ctx, w.opts.Project, authorised); err != nil {
			return err
		}
		w.closers = append(w.closers, c.Write.Close)
	}
	return nil
}

// credentials takes a client for token requests, which is nil except in tests.
func (o Options) credentials(client *http.Client) (creds *auth.Credentials, err error) {
	detect := &credentials.DetectOptions{Scopes: []string{cloudScope}, Client: client}
	if o.KeyFile != "" {
		// Naming the type stops a swapped file from running a program or calling elsewhere.
		creds, err = credentials.NewCredentialsFromFile(credentials.ServiceAccount, o.KeyFile, detect)
	} else {
		creds, err = credentials.DetectDefault(detect)
	}
	if err != nil || o.Impersonate == "" {
		return creds, err
	}
	// With no Lifetime the token is refreshed as long as the process runs.
	return impersonate.NewCredentials(&impersonate.CredentialsOptions{
		TargetPrincipal: o.Impersonate, Scopes: detect.Scopes, Credentials: creds, Client: client,
	})
}
