# Build it in your copy, which has a go.mod. Without cgo, DuckDB is left out.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o /restapi . && mkdir /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532 /empty /tmp
COPY --from=build /restapi /restapi
USER 65532
ENTRYPOINT ["/restapi", "-serve"]
