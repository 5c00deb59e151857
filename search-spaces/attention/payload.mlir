// Attention with grouped queries. The scores, the softmax and the sums are in f32.
!queries = tensor<${B}x${H}x${S}x${D}x${T}>
!keys = tensor<${B}x${HKV}x${L}x${D}x${T}>
!grouped = tensor<${B}x${HKV}x${H // HKV}x${S}x${D}x${T}>
!scores = tensor<${B}x${HKV}x${H // HKV}x${S}x${L}xf32>
!rows = tensor<${B}x${HKV}x${H // HKV}x${S}xf32>
!sums = tensor<${B}x${HKV}x${H // HKV}x${S}x${D}xf32>
#query = affine_map<(b, h, g, s, l, d) -> (b, h, g, s, d)>
#key = affine_map<(b, h, g, s, l, d) -> (b, h, l, d)>
#score = affine_map<(b, h, g, s, l, d) -> (b, h, g, s, l)>
#each = affine_map<(b, h, g, s, i) -> (b, h, g, s, i)>
#row = affine_map<(b, h, g, s, i) -> (b, h, g, s)>
#map = {indexing_maps = [#each, #each],
        iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#mapWithRow = {indexing_maps = [#each, #row, #each],
               iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}

func.func @attention(%q: !queries, %k: !keys, %v: !keys) -> !queries {
  %zero = arith.constant 0.0 : f32
  %masked = arith.constant 0xFF800000 : f32
  %scale = arith.constant ${'1.0' if D == 1 else 1 / D**0.5} : f32
  %ahead = arith.constant ${max(0, L - S) if CAUSAL else L} : index
  %noScores = tensor.empty() : !scores
  %noRows = tensor.empty() : !rows
  %noSums = tensor.empty() : !sums
  %noOutput = tensor.empty() : !grouped
  %grouped = tensor.expand_shape %q [[0], [1, 2], [3], [4]]
    output_shape [${B}, ${HKV}, ${H // HKV}, ${S}, ${D}] : !queries into !grouped

  %zeroScores = linalg.fill ins(%zero : f32) outs(%noScores : !scores) -> !scores
  %products = linalg.contract indexing_maps = [#query, #key, #score]
    ins(%grouped, %k : !grouped, !keys) outs(%zeroScores : !scores) -> !scores
  %scores = linalg.generic #map ins(%products : !scores) outs(%noScores : !scores) {
  ^bb0(%product: f32, %unused: f32):
    %s = linalg.index 3 : index
    %l = linalg.index 4 : index
    %last = arith.addi %s, %ahead : index
    %isSeen = arith.cmpi sle, %l, %last : index
    %scaled = arith.mulf %product, %scale : f32
    %score = arith.select %isSeen, %scaled, %masked : f32
    linalg.yield %score : f32
  } -> !scores

  %lowest = linalg.fill ins(%masked : f32) outs(%noRows : !rows) -> !rows
  %maxima = linalg.reduce { arith.maximumf } ins(%scores : !scores) outs(%lowest : !rows) dimensions = [4]
  %powers = linalg.generic #mapWithRow ins(%scores, %maxima : !scores, !rows) outs(%noScores : !scores) {
  ^bb0(%score: f32, %maximum: f32, %unused: f32):
    %lowered = arith.subf %score, %maximum : f32
    %power = math.exp %lowered : f32
    linalg.yield %power : f32
  } -> !scores
  %zeroRows = linalg.fill ins(%zero : f32) outs(%noRows : !rows) -> !rows
  %totals = linalg.reduce { arith.addf } ins(%powers : !scores) outs(%zeroRows : !rows) dimensions = [4]
  %weights = linalg.generic #mapWithRow ins(%powers, %totals : !scores, !rows) outs(%noScores : !scores) {
  ^bb0(%power: f32, %total: f32, %unused: f32):
    %weight = arith.divf %power, %total : f32
    linalg.yield %weight : f32
  } -> !scores

  %zeroSums = linalg.fill ins(%zero : f32) outs(%noSums : !sums) -> !sums
  %sums = linalg.contract indexing_maps = [#score, #key, #query]
    ins(%weights, %v : !scores, !keys) outs(%zeroSums : !sums) -> !sums
  %output = linalg.copy ins(%sums : !sums) outs(%noOutput : !grouped) -> !grouped
  %result = tensor.collapse_shape %output [[0], [1, 2], [3], [4]] : !grouped into !queries
  return %result : !queries
}
