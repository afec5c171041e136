package unexported

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// sampleGraph builds a graph that holds every op with a mirror. Its error lists the
// ways in which Gorgonia has marked or named those nodes otherwise than eddy expects.
func sampleGraph() (g *G.ExprGraph, problems error) {
	g = G.NewGraph()
	input := func(name string, dtype tensor.Dtype, shape ...int) *G.Node {
		return G.NewTensor(g, dtype, len(shape), G.WithName(name), G.WithShape(shape...))
	}
	expect := func(holds bool, what string) {
		if !holds {
			problems = errors.Join(problems, fmt.Errorf("it is not so that %s", what))
		}
	}
	image, matrix, vector := input("image", G.Float64, 2, 2, 2, 2), input("matrix", G.Float64, 2, 2), input("vector", G.Float64, 2)
	ones, zeros := []int{1, 1}, []int{0, 0}

	convolved := G.Must(G.Conv2d(image, input("filter", G.Float64, 2, 2, 1, 1), ones, zeros, ones, ones))
	rectified := G.Must(G.Rectify(convolved))
	expect(IsStepOf(convolved, "Convolution"), "Conv2d marks its steps")
	expect(IsStepOf(Children(rectified)[1], "Rectify") && Function(rectified) == "⊙", "Rectify multiplies by a marked comparison")
	gradients, err := G.Grad(G.Must(G.Mean(convolved)), image)
	expect(err == nil && IsFromSymDiff(gradients[0]), "Grad marks its gradients")
	for kind, product := range []*G.Node{
		MatrixMatrix: G.Must(G.Mul(matrix, matrix)), MatrixVector: G.Must(G.Mul(matrix, vector)), VectorVector: G.Must(G.Mul(vector, vector)),
		Outer: G.Must(G.OuterProd(vector, vector)), Batched: G.Must(G.BatchedMatMul(image, image)),
	} {
		expect(Op(product.Op()) == Product{Kind: ProductKind(kind)}, fmt.Sprintf("%v is product number %d", product.Op(), kind))
	}

	G.Read(matrix, new(G.Value))
	G.Set(vector, G.Must(G.Add(vector, G.NewConstant(tensor.Ones(G.Float64, 2)))))
	G.Must(G.Tanh(vector))
	G.Must(G.MinBetween(vector, vector))
	G.Must(G.MaxBetween(vector, vector))
	G.Must(G.ConvType(vector, G.Float64, G.Int))
	G.Must(G.Tensordot([]int{0}, []int{0}, matrix, matrix))
	G.Must(G.Max(matrix))
	G.Must(G.Concat(0, matrix, matrix))
	G.Must(G.Slice(matrix, G.S(0)))
	G.Must(G.ByIndices(matrix, input("indices", G.Int, 2), 0))
	G.Must(G.SoftMax(matrix))
	G.Must(G.Dropout(matrix, 0.5))
	G.Must(G.GroupNorm(image, image, image, 1, 2, 1e-5))
	G.Must(G.MaxPool2D(image, ones, zeros, ones))
	G.Must(G.AveragePool2D(image, ones, zeros, ones))
	G.Must(G.GlobalAveragePool2D(image))
	G.Must(G.Upsample2D(image, 2))
	_, _, _, _, err = G.BatchNorm(image, image, image, 0.1, 1e-5)
	return g, errors.Join(problems, err)
}
