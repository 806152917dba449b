package s3

import (
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// retryRaces has the client repeat a PUT that lost a race inside the server.
func retryRaces(o *s3.Options) {
	// S3 answers so while another request on the key is under way, as our own first try may be.
	o.Retryer = retry.AddWithErrorCodes(o.Retryer, "ConditionalRequestConflict")
	if retryer, ok := o.Retryer.(aws.RetryerV2); ok {
		o.Retryer = minioRetryer{retryer}
	}
}

// minioRetryer also retries MinIO's AccessDenied. MinIO keeps a prefix as a directory, which it removes with the
// last object in it. A PUT that loses its directory to another load's DELETE gets that error, whatever its rights.
type minioRetryer struct{ aws.RetryerV2 }

func (r minioRetryer) IsErrorRetryable(err error) bool {
	reply, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if answered && code(err) == "AccessDenied" && reply.Response.Header.Get("Server") == "MinIO" {
		return true
	}
	return r.RetryerV2.IsErrorRetryable(err)
}
