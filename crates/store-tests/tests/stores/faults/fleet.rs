//! Worker processes, and all that they reported.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use rustix::process::{Pid, Signal, kill_process};
use store_tests::{child, wait_until};

use super::{SLOTS, worker};

/// An index into the processes, in the order that they were started.
pub type Worker = usize;

pub type Environment = Vec<(&'static str, String)>;

struct Minted {
    worker: Worker,
    node: u64,
    id: u64,
}

#[derive(Default)]
struct Reports {
    ids: Vec<Minted>,
    /// Any other line, so a panic too.
    errors: Vec<(Worker, String)>,
}

pub struct Fleet {
    environment: Environment,
    processes: Vec<Child>,
    readers: Vec<JoinHandle<()>>,
    reports: Arc<Mutex<Reports>>,
}

impl Fleet {
    pub fn new(environment: Environment) -> Self {
        Self { environment, processes: Vec::new(), readers: Vec::new(), reports: Arc::default() }
    }

    pub fn start(&mut self, skew_ms: i64) -> Worker {
        self.start_in(self.environment.clone(), skew_ms)
    }

    pub fn start_in(&mut self, environment: Environment, skew_ms: i64) -> Worker {
        let mut command = child::this_test();
        command.envs(environment).env(worker::SKEW_MS, skew_ms.to_string());
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let (worker, reports) = (self.processes.len(), self.reports.clone());
        self.processes.push(process);
        self.readers.push(thread::spawn(move || {
            for line in lines.map(Result::unwrap) {
                let mut reports = reports.lock().unwrap();
                match line.split_once(' ').map(|(node, id)| (node.parse(), id.parse())) {
                    Some((Ok(node), Ok(id))) => reports.ids.push(Minted { worker, node, id }),
                    _ => reports.errors.push((worker, line)),
                }
            }
        }));
        worker
    }

    pub fn pause(&self, worker: Worker) {
        kill_process(Pid::from_child(&self.processes[worker]), Signal::STOP).unwrap();
    }

    pub fn resume(&self, worker: Worker) {
        kill_process(Pid::from_child(&self.processes[worker]), Signal::CONT).unwrap();
    }

    pub fn kill(&mut self, worker: Worker) {
        self.processes[worker].kill().unwrap();
        self.processes[worker].wait().unwrap();
    }

    pub fn kill_all_but(&mut self, spared: &[Worker]) {
        (0..self.processes.len())
            .filter(|worker| !spared.contains(worker))
            .for_each(|worker| self.kill(worker));
    }

    /// It releases its node and exits.
    pub fn retire(&mut self, worker: Worker) {
        drop(self.processes[worker].stdin.take());
        assert!(self.processes[worker].wait().unwrap().success());
    }

    pub fn errors(&self) -> Vec<String> {
        self.reports.lock().unwrap().errors.iter().map(|(_, line)| line.clone()).collect()
    }

    /// Each with its worker.
    pub fn failed_mints(&self) -> Vec<(Worker, String)> {
        let is_mint = |line: &str| {
            ![worker::CANNOT_START, worker::LOST_A_WRITE].iter().any(|other| line.starts_with(other))
        };
        self.reports.lock().unwrap().errors.iter().filter(|(_, line)| is_mint(line)).cloned().collect()
    }

    /// Waits for new IDs from every node, and returns who minted them.
    #[track_caller]
    pub fn await_holders(&self) -> Vec<Worker> {
        let mut holders = Vec::new();
        self.await_new("every node mints", |ids, _| {
            let by_node: BTreeMap<u64, Worker> =
                ids.iter().map(|minted| (minted.node, minted.worker)).collect();
            holders = by_node.into_values().collect();
            BTreeSet::from_iter(&holders).len() == SLOTS
        });
        holders
    }

    #[track_caller]
    pub fn await_ids_from(&self, workers: &[Worker]) {
        self.await_new(&format!("{workers:?} mint"), |ids, _| {
            workers.iter().all(|worker| ids.iter().any(|minted| minted.worker == *worker))
        });
    }

    /// Waits for a new error from each worker that has all of `words` in it.
    #[track_caller]
    pub fn await_errors(&self, workers: &[Worker], words: &[&str]) {
        self.await_new(&format!("{workers:?} report {words:?}"), |_, errors| {
            let is_clear = |line: &str| words.iter().all(|word| line.contains(word));
            workers.iter().all(|worker| errors.iter().any(|(from, line)| from == worker && is_clear(line)))
        });
    }

    pub fn assert_no_duplicates(mut self) {
        self.kill_all_but(&[]);
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        let mut minters = HashMap::new();
        for Minted { worker, id, .. } in &self.reports.lock().unwrap().ids {
            assert_eq!(minters.insert(*id, *worker), None, "worker {worker} repeated {id}");
        }
        let expected = ["LeaseExpired", "Exhausted", "Released"];
        let odd = self
            .failed_mints()
            .into_iter()
            .find(|(_, line)| !expected.iter().any(|kind| line.starts_with(kind)));
        assert_eq!(odd, None);
        eprintln!("{} distinct IDs from {} processes", minters.len(), self.processes.len());
    }

    #[track_caller]
    fn await_new(&self, what: &str, mut is_enough: impl FnMut(&[Minted], &[(Worker, String)]) -> bool) {
        let (ids, errors) = {
            let reports = self.reports.lock().unwrap();
            (reports.ids.len(), reports.errors.len())
        };
        wait_until(what, || {
            let reports = self.reports.lock().unwrap();
            is_enough(&reports.ids[ids..], &reports.errors[errors..])
        });
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.kill_all_but(&[]);
        if thread::panicking()
            && let Ok(reports) = self.reports.lock()
        {
            let last: BTreeMap<_, _> = reports.errors.iter().cloned().collect();
            eprintln!("each worker's last error: {last:#?}");
        }
    }
}
