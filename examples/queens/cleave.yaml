# cleaved --config cleave.yaml, then: cleave run queens -i 12
kinds:
  queens: {pool: cpu, plugin: build/libqueens.so}
