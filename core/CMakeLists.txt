tarry_part(tarry_core)
