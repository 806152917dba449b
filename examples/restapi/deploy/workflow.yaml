# gcloud workflows deploy restapi --source deploy/workflow.yaml --location REGION \
#   --service-account trigger@PROJECT.iam.gserviceaccount.com --set-env-vars SERVICE_URL=URL
main:
  steps:
    - land:
        try:
          call: http.post
          args:
            url: ${sys.get_env("SERVICE_URL")}
            # Every try has this ID, so the tickets land once.
            query:
              run_id: ${sys.get_env("GOOGLE_CLOUD_WORKFLOW_EXECUTION_ID")}
            auth:
              type: OIDC
            timeout: 1800
          result: landed
        retry:
          predicate: ${may_pass}
          max_retries: 5
          backoff:
            initial_delay: 30
            max_delay: 600
            multiplier: 2
    - finish:
        return: ${landed.body}

may_pass:
  params: [e]
  steps:
    - decide:
        # An error with no code is a timeout or a lost connection.
        return: ${default(map.get(e, "code"), 503) in [0, 409, 429, 500, 502, 503, 504]}
