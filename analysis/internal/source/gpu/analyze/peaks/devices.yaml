# The peaks of one device: dense TFLOP/s for each type, and GB/s of memory. Data sheets often lead with sparse figures,
# which are twice these. AMD's fp32 and fp64 are those of the matrix units, and the RTX 4090's accumulate in fp32.
#
# A device is told by the words of its name, and then by its memory in GiB and its multiprocessors, where those are given.
# One whose name has none of these words is told by its architecture and those numbers.
#
# The figures are the makers', as these sources copy them:
#   pytorch         torch/_inductor/analysis/device_info.py in PyTorch 2.16
#   nsys-ai         hardware.py in nsys-ai
#   gpu-specs       github.com/winston-zhang-orz/gpu-specs
#   ml-engineering  github.com/stas00/ml-engineering
#   ada             NVIDIA's white paper on Ada, as others quote it
#   tracelens       github.com/AMD-AGI/TraceLens
#   sibling         Some of the figures are taken over from a device with the same chip.
- name: V100 SXM2
  words: [V100]
  memory: [16, 32]
  multiprocessors: 80
  peaks: {fp64: 7.8, fp32: 15.7, fp16: 125, gbps: 900}
  sources: [nsys-ai, gpu-specs]
- name: V100 PCIe
  words: [V100, PCIe]
  memory: [16, 32]
  multiprocessors: 80
  peaks: {fp64: 7.1, fp32: 14.1, fp16: 112, gbps: 900}
  sources: [nsys-ai, gpu-specs]
- name: T4
  words: [T4]
  peaks: {fp32: 8.1, fp16: 65, gbps: 320}
  sources: [nsys-ai, gpu-specs]
- name: A100 40 GB
  words: [A100]
  memory: [40]
  multiprocessors: 108
  peaks: {fp64: 19.5, fp32: 19.5, tf32: 156, fp16: 312, bf16: 312, gbps: 1555}
  sources: [pytorch, nsys-ai, gpu-specs]
- name: A100 80 GB SXM
  words: [A100]
  memory: [80]
  multiprocessors: 108
  peaks: {fp64: 19.5, fp32: 19.5, tf32: 156, fp16: 312, bf16: 312, gbps: 2039}
  sources: [pytorch, nsys-ai, gpu-specs]
- name: A100 80 GB PCIe
  words: [A100, PCIe]
  memory: [80]
  multiprocessors: 108
  peaks: {fp64: 19.5, fp32: 19.5, tf32: 156, fp16: 312, bf16: 312, gbps: 1935}
  sources: [pytorch, nsys-ai, gpu-specs]
- name: H100 SXM
  words: [H100]
  memory: [80]
  multiprocessors: 132
  architecture: nvidia 9.0
  peaks: {fp64: 67, fp32: 67, tf32: 494.5, fp16: 989, bf16: 989, fp8: 1979, gbps: 3350}
  sources: [pytorch, nsys-ai, ml-engineering]
- name: H100 PCIe
  words: [H100, PCIe]
  memory: [80]
  multiprocessors: 114
  peaks: {fp64: 51, fp32: 51, tf32: 378, fp16: 756, bf16: 756, fp8: 1513, gbps: 2000}
  sources: [gpu-specs, ml-engineering]
- name: H200 SXM
  words: [H200]
  memory: [141]
  multiprocessors: 132
  architecture: nvidia 9.0
  peaks: {fp64: 67, fp32: 67, tf32: 494.5, fp16: 989, bf16: 989, fp8: 1979, gbps: 4800}
  sources: [nsys-ai, ml-engineering, sibling]
- name: B200
  words: [B200]
  memory: [180]
  multiprocessors: 148
  peaks: {fp64: 37, fp32: 75, tf32: 1125, fp16: 2250, bf16: 2250, fp8: 4500, gbps: 7700}
  sources: [pytorch]
- name: L4
  words: [L4]
  peaks: {fp64: 0.5, fp32: 30.3, tf32: 60, fp16: 121, bf16: 121, fp8: 242, gbps: 300}
  sources: [nsys-ai, gpu-specs]
- name: L40S
  words: [L40S]
  peaks: {fp64: 1.4, fp32: 91.6, tf32: 183, fp16: 362, bf16: 362, fp8: 733, gbps: 864}
  sources: [nsys-ai, gpu-specs, ml-engineering]
- name: RTX 4090
  words: [RTX, "4090"]
  memory: [24]
  multiprocessors: 128
  peaks: {fp32: 82.6, tf32: 82.6, fp16: 165.2, bf16: 165.2, fp8: 330.3, gbps: 1008}
  sources: [nsys-ai, ada, sibling]
- name: MI210
  words: [MI210]
  memory: [64]
  multiprocessors: 104
  peaks: {fp64: 45.3, fp32: 45.3, fp16: 181, bf16: 181, gbps: 1638}
  sources: [pytorch, ml-engineering]
- name: MI250, one die
  words: [MI250]
  memory: [64]
  multiprocessors: 104
  architecture: amd 9.0
  peaks: {fp64: 45.3, fp32: 45.3, fp16: 181, bf16: 181, gbps: 1638}
  sources: [pytorch, ml-engineering]
- name: MI250X, one die
  words: [MI250X]
  memory: [64]
  multiprocessors: 110
  architecture: amd 9.0
  peaks: {fp64: 47.9, fp32: 47.9, fp16: 191.5, bf16: 191.5, gbps: 1638}
  sources: [pytorch, ml-engineering]
- name: MI300X
  words: [MI300X]
  memory: [192]
  multiprocessors: 304
  architecture: amd 9.4
  peaks: {fp64: 163.4, fp32: 163.4, tf32: 653.7, fp16: 1307.4, bf16: 1307.4, fp8: 2614.9, gbps: 5300}
  sources: [pytorch, ml-engineering]
- name: MI325X
  words: [MI325X]
  memory: [256]
  multiprocessors: 304
  architecture: amd 9.4
  peaks: {fp64: 163.4, fp32: 163.4, tf32: 653.7, fp16: 1307.4, bf16: 1307.4, fp8: 2614.9, gbps: 6000}
  sources: [tracelens, sibling]
- name: MI355X
  words: [MI355X]
  memory: [288]
  peaks: {fp64: 78.6, fp32: 157.3, fp16: 2516.6, bf16: 2516.6, fp8: 5033.2, gbps: 8000}
  sources: [pytorch]
