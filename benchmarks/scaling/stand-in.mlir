func.func @stand_in() attributes {values = "${a} ${b} ${c} ${d} ${e} ${f} ${g} ${h}"} {
  return
}
