// Downloads Python, and starts the grading worker and a new child worker for each run. See worker.js.

async function download({ address }, onBytes) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  const count = new TransformStream({
    transform(chunk, next) {
      onBytes(chunk.length);
      next.enqueue(chunk);
    },
  });
  // The build compresses these files, since not every server would.
  return new Response(response.body.pipeThrough(count).pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

// A worker that does one task at a time.
class Thread {
  #worker;
  #refuse;

  constructor(script) {
    this.#worker = new Worker(script, { type: "module" });
  }

  ask(message, onLine) {
    return new Promise((resolve, reject) => {
      this.#refuse = reject;
      this.#worker.onerror = (event) => reject(new Error(event.message ?? "the browser could not start a worker"));
      this.#worker.onmessage = ({ data }) => {
        if ("line" in data) onLine(data.line);
        else if ("error" in data) reject(new Error(data.error));
        else resolve(data.result);
      };
      this.#worker.postMessage(message);
    });
  }

  end(reason) {
    this.#worker.terminate();
    this.#refuse?.(reason);
  }
}

export class Python {
  #script;
  #files;
  #memory;
  #grader;
  #spare;

  // `onProgress` gets the bytes that have arrived, and their total.
  async start(parts, lab, onProgress) {
    const total = Object.values(parts).reduce((sum, part) => sum + part.size, 0);
    let arrived = 0;
    const get = (part) => download(part, (bytes) => onProgress((arrived += bytes), total));
    const [script, module, library, course] = await Promise.all([
      get(parts.worker),
      get(parts.python).then((bytes) => WebAssembly.compile(bytes)),
      get(parts.library).then((bytes) => new Blob([bytes])),
      get(parts.course).then((bytes) => new Response(bytes).json()),
    ]);
    this.lab = lab;
    this.#script = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    this.#files = { module, library, course };
    this.#grader = new Thread(this.#script);
    try {
      this.#memory = await this.#grader.ask(["startGrader", this.#files, lab]);
    } catch (error) {
      this.#grader.end();
      throw error;
    }
    this.#spare = this.#newChild();
    return this;
  }

  // Returns the source with the imports of an earlier release updated.
  upgrade(source) {
    return this.#grader.ask(["upgrade", this.lab, source]);
  }

  // Returns the results from `grade` in grading.py. `onCheck` gets the count of checks begun, and `signal` stops the run.
  async check(source, columns, onCheck, signal) {
    const first = await this.#grader.ask(["grade", this.lab, source, columns]);
    if (!first.job) return first;
    const ending = await this.#run(first, onCheck, signal);
    return this.#grader.ask(["grade", this.lab, source, columns, JSON.stringify(ending)]);
  }

  #newChild() {
    const child = new Thread(this.#script);
    const started = child.ask(["startChild", this.#files, this.#memory]);
    started.catch(() => {}); // it is reported when this child's turn comes
    return { child, started };
  }

  async #run({ job, timeout }, onCheck, signal) {
    const { child, started } = this.#spare;
    const ending = { lines: [], timed_out: false, failure: "" };
    const begun = new Set();
    const stop = () => child.end(signal.reason);
    let timer;
    // Python stops its own loops. This timer is for a loop inside a single call, where no Python code runs.
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        ending.timed_out = true;
        child.end(new Error());
      }, timeout * 1000);
    };
    const hear = (line) => {
      ending.lines.push(line);
      wait();
      if (line.startsWith('{"kind": "started"')) onCheck(begun.add(line).size);
    };
    signal.throwIfAborted();
    signal.addEventListener("abort", stop);
    try {
      await started;
      this.#spare = this.#newChild(); // on another core, while this one works
      wait();
      await child.ask(["run", job], hear);
    } catch (error) {
      signal.throwIfAborted();
      ending.failure = error.message;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
      child.end();
      if (this.#spare.child === child) this.#spare = this.#newChild();
    }
    return ending;
  }
}
