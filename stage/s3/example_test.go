package s3_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/landfall/landfall/stage/s3"
)

func ExampleNew() {
	bucket := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path, "If-None-Match:", r.Header.Get("If-None-Match"))
	}))
	defer bucket.Close()
	// A program makes its client with NewFromConfig.
	client := awss3.New(awss3.Options{Region: "eu-west-1", BaseEndpoint: &bucket.URL, UsePathStyle: true, Credentials: aws.AnonymousCredentials{}})

	store, err := s3.New(client, "s3://acme-staging/landfall")
	if err != nil {
		log.Fatal(err)
	}
	if err := store.Put(context.Background(), "orders/manifest.json", []byte("{}")); err != nil {
		log.Fatal(err)
	}
	// Output: PUT /acme-staging/landfall/orders/manifest.json If-None-Match: *
}
