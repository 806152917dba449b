# gcloud scheduler jobs create http restapi --flags-file deploy/scheduler.yaml
--location: REGION
--schedule: "0 * * * *"
--time-zone: Etc/UTC
--http-method: POST
--uri: https://workflowexecutions.googleapis.com/v1/projects/PROJECT/locations/REGION/workflows/restapi/executions
--oauth-service-account-email: trigger@PROJECT.iam.gserviceaccount.com
