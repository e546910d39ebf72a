tarry_part(tarry_ir)
