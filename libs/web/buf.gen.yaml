version: v2
inputs:
  - directory: ../../protos
    exclude_paths: [../../protos/chambers/adapter]
plugins:
  - local: protoc-gen-es
    out: src/generated
    opt: [target=ts, import_extension=js]
