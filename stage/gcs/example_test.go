package gcs_test

import (
	"context"
	"fmt"
	"log"

	"cloud.google.com/go/storage"
	"google.golang.org/api/option"

	"github.com/landfall/landfall/stage/gcs"
)

func ExampleNew() {
	// A program leaves these options out, and so uses its default credentials.
	client, err := storage.NewClient(context.Background(), option.WithEndpoint("http://127.0.0.1:1"), option.WithoutAuthentication())
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	store, err := gcs.New(client, "gs://acme-staging/landfall")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(store.URL("orders/part-00000.parquet"))
	// Output: gs://acme-staging/landfall/orders/part-00000.parquet
}
