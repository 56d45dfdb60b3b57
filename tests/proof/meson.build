# These hold unwinding by instructions against real tables and real calls. Bats tests run them.
executable('check-proofs', 'check_proofs.c', dependencies: core_dependency)
if host_machine.cpu_family() == 'x86_64'
  executable('check-steps', 'check_steps.c', dependencies: core_dependency)
endif
