# Kinds that are ready to use: cleaved --config config/kinds.yaml
# They let a client read any file that the daemon can. docs/own-code.md explains the syntax.
kinds:
  # find "$PWD" -type f -print0 | cleave batch -0 sha256
  sha256:
    description: The SHA-256 checksum of the file at an absolute path
    pool: cpu
    command: [sha256sum, --, "{}"]

  # cleave run filter app.log -p pattern=ERROR
  filter:
    description: The lines that contain a text
    pool: text
    command: [grep, --text, --fixed-strings, --, "{pattern}"]
    ok_exit: [0, 1]  # 1 means that a chunk has no such line.
    split: lines

  # cleave run sort-log app.log -p key=3
  sort-log:
    description: Lines in byte order, from a field onwards
    pool: text
    command: [sort, --parallel=1, "--key={key}"]
    params: {key: "1"}
    split: lines
    merge: [sort, --merge, "--key={key}", "{parts}"]
