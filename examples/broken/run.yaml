harbor_environment_server:
  environment_servers:
    harbor:
      compose_overlay:
        mcp_servers:
          - name: memory
            transport: streamable-http
            url: http://memroy:8000/mcp
      compose_variables:
        LOG_LEVEL: {value: debug}
