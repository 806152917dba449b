// Package stage streams rows into typed Parquet parts under a load ID.
//
// A [Writer] puts size-bounded parts into a [Store], and last a [Manifest] that
// names each with its rows, size and checksum:
//
//	<table>/load_id=<id>/<attempt>/part-00000.parquet
//	<table>/load_id=<id>/<attempt>/manifest.json
//
// Files without a manifest are an unfinished attempt and are never loaded.
// Another process can [Find] the manifest and load what it lists.
package stage
