from biasvar.cli import main

main(prog_name="biasvar")
