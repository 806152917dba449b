package miniotest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/landfall/landfall/internal/tests/storetest"
	"github.com/landfall/landfall/stage/s3"
)

func TestStoreOnMinIO(t *testing.T) {
	s := start(t)
	for name, check := range map[string]func(bucket){
		"contract": checkContract, "checksum": checkChecksum, "kms": checkKMS, "versions": checkVersions, "policy": checkDocumentedPolicy,
		"denied": checkDeniedPut,
	} {
		t.Run(name, func(t *testing.T) {
			b := bucket{T: t, server: s, name: name, admin: s.client(root(), s.https)}
			must(b.admin.CreateBucket(t.Context(), &awss3.CreateBucketInput{Bucket: &name}))
			check(b)
		})
	}
}

// bucket is one test's own.
type bucket struct {
	*testing.T
	server server
	name   string
	admin  *awss3.Client
}

func (b bucket) store(client *awss3.Client, opts s3.Options) *s3.Store {
	return must(s3.NewWithOptions(client, "s3://"+b.name+"/landfall", opts))
}

func checkContract(b bucket) {
	storetest.Run(b.T, b.store(b.admin, s3.Options{}))
}

func checkChecksum(b bucket) {
	data := bytes.Repeat([]byte("paid"), 1<<20)
	var trailer string
	damaging := smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		trailer = r.Header.Get("X-Amz-Trailer")
		r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(must(io.ReadAll(r.Body)), []byte("paid"), []byte("pail"), 1)))
		return b.server.https.Do(r)
	})
	err := b.store(b.server.client(root(), damaging), s3.Options{}).Put(b.Context(), "part", data)
	if err == nil || !strings.Contains(err.Error(), "ChecksumMismatch") || trailer != "x-amz-checksum-crc32c" {
		b.Errorf("a byte changed under the trailer %q, and Put gave %v", trailer, err)
	}
	store := b.store(b.admin, s3.Options{})
	if _, err := store.Get(b.Context(), "part"); !errors.Is(err, fs.ErrNotExist) {
		b.Errorf("the damaged file was kept: %v", err)
	}
	must(0, store.Put(b.Context(), "part", data))
	if !bytes.Equal(must(store.Get(b.Context(), "part")), data) {
		b.Error("the file came back altered")
	}
}

// MinIO denies one PUT in thousands for a race with a DELETE. A PUT without the right gets the same reply every time.
func checkDeniedPut(b bucket) {
	const policy = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::*"}]}`
	reader := b.server.allowedOnly(b.T, policy)
	for server, want := range map[string]int{"": 2, "AmazonS3": 1} {
		tries := 0
		counting := smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			tries++
			response, err := b.server.https.Do(r)
			if err == nil && server != "" {
				response.Header.Set("Server", server)
			}
			return response, err
		})
		client := awss3.New(b.server.client(reader, counting).Options(), func(o *awss3.Options) { o.RetryMaxAttempts = 2 })
		err := b.store(client, s3.Options{}).Put(b.Context(), "part", []byte("rows"))
		if err == nil || !strings.Contains(err.Error(), "AccessDenied") || tries != want {
			b.Errorf("with the Server header changed to %q, Put gave %v after %d tries, want AccessDenied after %d", server, err, tries, want)
		}
	}
}

func checkKMS(b bucket) {
	store := b.store(b.admin, s3.Options{KMSKey: kmsKey})
	storetest.Run(b.T, store)
	must(0, store.Put(b.Context(), "part", []byte("rows")))
	head := must(b.admin.HeadObject(b.Context(), &awss3.HeadObjectInput{Bucket: &b.name, Key: new("landfall/part")}))
	if head.ServerSideEncryption != types.ServerSideEncryptionAwsKms || !strings.HasSuffix(*head.SSEKMSKeyId, kmsKey) {
		b.Errorf("the file's encryption is %q", head.ServerSideEncryption)
	}
}

func (b bucket) keepVersions() {
	must(b.admin.PutBucketVersioning(b.Context(), &awss3.PutBucketVersioningInput{
		Bucket: &b.name, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	}))
}

func (b bucket) wantVersions(want string) {
	b.Helper()
	var keys []string
	for _, version := range must(b.admin.ListObjectVersions(b.Context(), &awss3.ListObjectVersionsInput{Bucket: &b.name})).Versions {
		keys = append(keys, strings.TrimPrefix(*version.Key, "landfall/"))
	}
	if got := strings.Join(keys, " "); got != want {
		b.Errorf("the bucket keeps %q, want %q", got, want)
	}
}

func checkVersions(b bucket) {
	b.keepVersions()
	store := b.store(b.admin, s3.Options{})
	storetest.Run(b.T, store)
	b.wantVersions("")

	must(0, store.Put(b.Context(), "part", []byte("first")))
	must(0, store.Put(b.Context(), "part2", []byte("other")))
	must(0, store.Delete(b.Context(), []string{"part"}))
	b.wantVersions("part2")

	const policy = `{"Version": "2012-10-17", "Statement": [
		{"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::*"},
		{"Effect": "Deny", "Action": "s3:DeleteObjectVersion", "Resource": "arn:aws:s3:::*"}]}`
	denied := b.store(b.server.client(b.server.allowedOnly(b.T, policy), b.server.https), s3.Options{})
	if err := denied.Delete(b.Context(), []string{"part2"}); err == nil || !strings.Contains(err.Error(), "allow s3:DeleteObjectVersion") {
		b.Errorf("with no right to delete a version: %v", err)
	}
	if listed := must(store.List(b.Context(), "")); len(listed) > 0 {
		b.Errorf("the store still lists %v", listed)
	}
}

func checkDocumentedPolicy(b bucket) {
	_, policy, _ := strings.Cut(string(must(os.ReadFile("../../../docs/snowflake.md"))), "```json\n")
	policy, _, _ = strings.Cut(policy, "```")
	loader := b.server.client(b.server.allowedOnly(b.T, strings.ReplaceAll(policy, "acme-staging", b.name)), b.server.https)
	storetest.Run(b.T, b.store(loader, s3.Options{}))
	b.keepVersions()
	b.Run("versioned", func(t *testing.T) { storetest.Run(t, b.store(loader, s3.Options{})) })
	b.wantVersions("")
	if err := must(s3.New(loader, "s3://"+b.name+"/other")).Put(b.Context(), "part", []byte("rows")); err == nil {
		b.Error("the policy allows a write outside its folder")
	}
}
