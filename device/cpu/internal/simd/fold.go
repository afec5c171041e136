package simd

// Fold reduces each of a's contiguous rows of n elements to one element of the
// column dst, with Add, Max or Min. With MulAdd it is the dot product with b's row.
func Fold[T Float](f Func, dst, a, b Matrix[T], rows, n int) {
	if fast := assembly[T](); fast != nil {
		fast.folds[f](dst.pointer(rows, 1), a.pointer(rows, n), b.pointer(rows, n), rows, n, 4*dst.Row, 4*a.Row, 4*b.Row)
		return
	}
	for i := range rows {
		dst.Data[i*dst.Row] = foldRow(f, a.Data[i*a.Row:][:n], b.Data[i*b.Row:][:n])
	}
}

func foldRow[T Float](f Func, a, b []T) T {
	sum, most, least := 0.0, a[0], a[0]
	switch f {
	case Max:
		for _, x := range a {
			most = max(most, x)
		}
		return most
	case Min:
		for _, x := range a {
			least = min(least, x)
		}
		return least
	case MulAdd:
		for j, x := range a {
			sum += float64(x) * float64(b[j])
		}
	default:
		for _, x := range a {
			sum += float64(x)
		}
	}
	return T(sum)
}
