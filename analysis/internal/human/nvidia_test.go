package human

import "testing"

func TestKernelsAsNVIDIASpellsThem(t *testing.T) {
	for signature, want := range map[string]string{
		"void at::native::<unnamed>::max_pool_backward_nchw<float, float>(const T1 *, const long *, int, T1 *)": "max_pool_backward_nchw<float>",
		"void at::native::vectorized_elementwise_kernel<(int)4, at::native::<unnamed>::GeluCUDAKernelImpl(at::TensorIteratorBase &)::" +
			"[lambda() (instance 1)]::operator ()() const::[lambda(c10::Half) (instance 1)], at::detail::Array<char *, (int)2>>(int, T2, T3)": "vectorized_elementwise_kernel<GeluCUDAKernelImpl, half>",
	} {
		if got := Name(signature, 100); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
