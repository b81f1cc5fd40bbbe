services:
  main:
    working_dir: /data
    privileged: true
    depends_on: [cache]
  cache:
    image: redis:7
    expose: ["6379"]
