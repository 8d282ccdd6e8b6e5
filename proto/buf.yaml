version: v2
lint:
  # gRPC chose the names in these.
  ignore: [grpc]
  use: [STANDARD]
  # The services are cleave.v1.Jobs and cleave.v1.Pools, and methods return the resource itself,
  # as Google's API guides have it.
  except: [SERVICE_SUFFIX, RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
