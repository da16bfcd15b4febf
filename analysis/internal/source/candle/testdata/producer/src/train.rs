//! One update of a two-layer network whose first layer is frozen, computed on the CPU and recorded.

use std::{cell::Cell, cell::RefCell, path::Path, thread, time::Instant};

use anyhow::{bail, Result};
use candle_graph::trace::{GradientState, MemoryCategory as Category};
use candle_graph::*;

const BATCH: usize = 64;
const WIDTH: usize = 128;
const CLASSES: usize = 16;

struct Matrix {
    id: String,
    shape: [usize; 2],
    data: Vec<f32>,
    category: Category,
}

impl Matrix {
    fn bytes(&self) -> u64 {
        4 * self.data.len() as u64
    }

    fn at(&self, row: usize, column: usize) -> f32 {
        self.data[row * self.shape[1] + column]
    }

    fn storage<'a>(&'a self, op_name: Option<&'a str>) -> MemoryRecord<'a> {
        MemoryRecord {
            storage_id: &self.id,
            tensor_id: &self.id,
            device: "cpu",
            bytes: self.bytes(),
            dtype: "f32",
            category: self.category,
            timestamp_ns: None,
            op_name,
            shape: &self.shape,
        }
    }
}

struct Recorder {
    trace: TraceSession,
    made: Cell<usize>,
    category: Cell<Category>,
    norms: RefCell<Vec<(&'static str, f64)>>,
}

impl Recorder {
    /// Computes a matrix on two threads, which stand for the streams of a device.
    fn op(
        &self,
        span: &SpanGuard,
        name: &str,
        inputs: &[&Matrix],
        shape: [usize; 2],
        element: impl Fn(usize, usize) -> f32 + Sync,
    ) -> Result<Matrix> {
        let start = self.trace.elapsed_ns();
        let mut data = vec![0.0; shape[0] * shape[1]];
        let half = data.len() / 2;
        let element = &element;
        let intervals: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (data.chunks_mut(half).enumerate())
                .map(|(n, chunk)| {
                    scope.spawn(move || {
                        let began = Instant::now();
                        for (cell, i) in chunk.iter_mut().zip(n * half..) {
                            *cell = element(i / shape[1], i % shape[1]);
                        }
                        (began, began.elapsed())
                    })
                })
                .collect();
            workers.into_iter().map(|w| w.join().unwrap()).collect()
        });
        let duration_ns = self.trace.elapsed_ns() - start;

        self.made.set(self.made.get() + 1);
        let id = format!("t{}", self.made.get());
        let out = Matrix { id, shape, data, category: self.category.get() };
        self.trace.record_memory_alloc(span.id(), out.storage(Some(name)))?;
        let op = OpRecord {
            op_name: name,
            inputs: &inputs.iter().map(|m| m.id.clone()).collect::<Vec<_>>(),
            output: Some(&out.id),
            shape: &shape,
            dtype: "f32",
            device: "cpu",
            duration_ns,
            timestamp_ns: start,
            output_dense_bytes: None,
            input_dense_bytes: inputs.iter().map(|m| m.bytes()).sum(),
        };
        self.trace.record_op(span.id(), op)?;
        for (stream, (began, took)) in intervals.into_iter().enumerate() {
            let interval = DeviceIntervalRecord {
                device: "cpu",
                stream_id: &stream.to_string(),
                clock_id: "monotonic",
                backend: "threads",
                start_ns: self.trace.host_timestamp_ns(began)?,
                duration_ns: took.as_nanos() as u64,
            };
            self.trace.record_device_interval(span.id(), interval)?;
        }
        Ok(out)
    }

    fn matmul(&self, span: &SpanGuard, a: &Matrix, b: &Matrix) -> Result<Matrix> {
        let dot = |i, j| (0..a.shape[1]).map(|k| a.at(i, k) * b.at(k, j)).sum();
        self.op(span, "matmul", &[a, b], [a.shape[0], b.shape[1]], dot)
    }

    fn label(&self, span: &SpanGuard, m: &Matrix, label: &str) -> Result<()> {
        let tensor = TensorRecord {
            tensor_id: &m.id,
            label: Some(label),
            shape: &m.shape,
            dtype: "f32",
            device: "cpu",
            requires_grad: m.category == Category::Parameter,
            dense_bytes: None,
            category: m.category,
        };
        self.trace.record_tensor(span.id(), tensor)
    }

    fn free(&self, span: &SpanGuard, m: Matrix) -> Result<()> {
        self.trace.record_memory_free(span.id(), m.storage(None))
    }

    fn sample_resident_memory(&self) -> Result<()> {
        let statm = std::fs::read_to_string("/proc/self/statm")?;
        let pages: u64 = statm.split(' ').nth(1).unwrap_or_default().parse()?;
        self.trace.record_device_memory(DeviceMemoryRecord {
            device: "cpu",
            used_bytes: Some(pages * 4096),
            free_bytes: None,
            reserved_bytes: None,
            capacity_bytes: None,
            timestamp_ns: None,
        })
    }
}

fn filled(id: &str, shape: [usize; 2], category: Category) -> Matrix {
    let data = (0..shape[0] * shape[1]).map(|i| (i as f32 * 0.37).sin() * 0.1).collect();
    Matrix { id: id.into(), shape, data, category }
}

fn update(r: &Recorder, case: &str) -> Result<()> {
    let mut x = filled("x", [BATCH, WIDTH], Category::Other);
    let encoder = filled("encoder.weight", [WIDTH, WIDTH], Category::Parameter);
    let mut weight = filled("head.weight", [WIDTH, CLASSES], Category::Parameter);
    let mut bias = filled("head.bias", [1, CLASSES], Category::Parameter);
    if case == "nan" {
        x.data[0] = f32::NAN;
    }

    let update = r.trace.begin_measurement("update");
    r.label(&update, &weight, "head.weight")?;
    r.sample_resident_memory()?;

    let forward = r.trace.begin_step_span("Net::forward", ExecutionStep::Forward, SpanKind::Module);
    let span = r.trace.begin_span("Encoder::forward", SpanKind::Module);
    let mut projected = r.matmul(&span, &x, &encoder)?;
    let mut spare = None;
    if case == "recompute" {
        // The regression: the projection is made twice, and the first one is kept to the end.
        spare = Some(std::mem::replace(&mut projected, r.matmul(&span, &x, &encoder)?));
    }
    let hidden = r.op(&span, "tanh", &[&projected], projected.shape, |i, j| projected.at(i, j).tanh())?;
    r.label(&span, &hidden, "hidden")?;
    r.free(&span, projected)?;
    drop(span);
    let span = r.trace.begin_span("Head::forward", SpanKind::Module);
    let logits = r.matmul(&span, &hidden, &weight)?;
    r.label(&span, &logits, "logits")?;
    drop(span);
    let span = r.trace.begin_span("residual", SpanKind::Op);
    let miss = |i, j| logits.at(i, j) + bias.at(0, j) - f32::from(i % CLASSES == j);
    let error = r.op(&span, "sub", &[&logits, &bias], logits.shape, miss)?;
    r.trace.record_scalar(span.id(), "loss", norm(&error).powi(2) / BATCH as f64)?;
    r.trace.record_data_edge(&logits.id, &error.id)?;
    r.free(&span, logits)?;
    drop(span);
    drop(forward);

    r.category.set(Category::Gradient);
    let span = r.trace.begin_step_span("backward", ExecutionStep::Backward, SpanKind::Function);
    if case == "failed" {
        bail!("the loss scale overflowed");
    }
    let outer = |i, j| (0..BATCH).map(|k| hidden.at(k, i) * error.at(k, j)).sum();
    let weight_grad = r.op(&span, "matmul", &[&hidden, &error], weight.shape, outer)?;
    let bias_grad = r.op(&span, "sum", &[&error], bias.shape, |_, j| (0..BATCH).map(|k| error.at(k, j)).sum())?;
    r.norms.borrow_mut().extend([("head.weight", norm(&weight_grad)), ("head.bias", norm(&bias_grad))]);
    r.sample_resident_memory()?;
    for m in [hidden, error].into_iter().chain(spare) {
        r.free(&span, m)?;
    }
    drop(span);

    let span = r.trace.begin_step_span("Sgd::step", ExecutionStep::Optimizer, SpanKind::Function);
    for (parameter, grad) in [(&mut weight, weight_grad), (&mut bias, bias_grad)] {
        parameter.data.iter_mut().zip(&grad.data).for_each(|(p, g)| *p -= 0.01 * g);
        r.free(&span, grad)?;
    }
    if case == "killed" {
        std::process::exit(0); // The recorder's buffer is lost, as under a signal.
    }
    Ok(())
}

fn norm(m: &Matrix) -> f64 {
    f64::from(m.data.iter().map(|v| v * v).sum::<f32>().sqrt())
}

/// Records one of the cases valid, recompute, nan, failed and killed.
pub fn record(case: &str, out: &Path) -> Result<()> {
    let gradients = GradientContract::new(
        vec![
            ExpectedGradient::new("net", "encoder.weight", "encoder"),
            ExpectedGradient::new("net", "head.weight", "head"),
            ExpectedGradient::new("net", "head.bias", "head"),
        ],
        vec![GradientFamilyContract::inactive("encoder"), GradientFamilyContract::active("head", 2)],
    )?;
    let contract = CaptureContract {
        measurement_scope: MeasurementScope::ProfiledWork,
        operations: CoverageLevel::Complete,
        activations: CoverageLevel::Complete,
        tensors: CoverageLevel::Partial,
        gradients: CoverageLevel::Complete,
        gradient_contract: Some(gradients),
        logical_memory: CoverageLevel::Complete,
        physical_memory: CoverageLevel::Partial,
        device_timing: CoverageLevel::Partial,
        required_semantic_labels: vec!["Net::forward".into(), "backward".into()],
        ..Default::default()
    };
    let run = ProfileRun::training("mlp::train", 1, "cpu").tag("batch", BATCH.to_string());
    let r = Recorder {
        trace: TraceSession::open(out, run.capture_contract(contract))?,
        made: Cell::new(0),
        category: Cell::new(Category::Activation),
        norms: RefCell::default(),
    };
    if let Err(error) = update(&r, case) {
        return r.trace.finish_failed(error.to_string()).map(drop);
    }
    r.trace.record_gradient("net", "encoder.weight", GradientState::Missing, None)?;
    for (key, norm) in r.norms.take() {
        match norm.is_finite() {
            true => r.trace.record_gradient("net", key, GradientState::Present, Some(norm))?,
            false => r.trace.record_gradient("net", key, GradientState::NonFinite, None)?,
        }
    }
    r.trace.finish().map(drop)
}
