# gcloud run services replace deploy/service.yaml --region REGION
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: restapi
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/maxScale: "1"
    spec:
      serviceAccountName: loader@PROJECT.iam.gserviceaccount.com
      timeoutSeconds: 1800
      containers:
        - image: IMAGE
          resources:
            limits:
              cpu: "1"
              memory: 512Mi
          env:
            - {name: LANDFALL_WAREHOUSE, value: bigquery}
            - {name: BIGQUERY_PROJECT, value: PROJECT}
            - {name: BIGQUERY_DATASET, value: landing}
            - {name: BIGQUERY_LOCATION, value: REGION}
            - {name: BIGQUERY_STAGING_URL, value: "gs://BUCKET/landfall"}
            - {name: API_URL, value: "https://helpdesk.example.com/api"}
            - name: API_TOKEN
              valueFrom:
                secretKeyRef: {name: helpdesk-token, key: latest}
