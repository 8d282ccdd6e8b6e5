apiVersion: v2
name: cleave
description: A job server, as one node with a volume or as many that share PostgreSQL
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
