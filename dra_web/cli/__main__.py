from dra_web.cli import main

main(prog_name="dra-web")
