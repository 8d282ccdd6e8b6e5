cleave_pytest(deploy)
