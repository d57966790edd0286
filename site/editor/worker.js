// A worker that runs one Python interpreter, in one of two roles.
// The grading worker imports the lab, makes a copy of its memory, and formats results. It never runs an answer.
// A child starts from that copy, runs one answer and is discarded, like a fork in the installed grader.
import { loadPyodide } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { info } from "pyodide/pyodide-lock.json";

const MAX_MEMORY = 1 << 30; // bytes, as in the installed grader
const PAGE_SIZE = 1 << 16;
const POLLS_PER_MS = 300; // about the rate of an installed Python
const MAX_INTERVALS = 5; // the limit for a loop in which every iteration is slow
let python;

async function boot({ module, library, course }, options) {
  // The page has downloaded and compiled these once, for every worker.
  globalThis.fetch = async (address) => new Response(String(address).endsWith(".zip") ? library : null);
  WebAssembly.instantiateStreaming = async (_, imports) => ({ module, instance: await WebAssembly.instantiate(module, imports) });
  python = await loadPyodide({
    indexURL: `${location.origin}/`,
    lockFileContents: { info, packages: {} },
    async createPyodideModule(settings) {
      const made = await createPyodideModule(settings);
      // Pyodide asks for room for the copied memory, but this build of Pyodide does not allocate it.
      if (settings.INITIAL_MEMORY > made.HEAP8.length) made.growMemory(settings.INITIAL_MEMORY);
      return made;
    },
    jsglobals: {},
    env: { PYTHONHASHSEED: "0", PYTHONPATH: "/course", PYTHONDONTWRITEBYTECODE: "1", PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" },
    fsInit(disk) {
      for (const [name, text] of Object.entries(course)) {
        disk.mkdirTree(`/course/${name}`.replace(/\/[^/]*$/, ""));
        disk.writeFile(`/course/${name}`, text);
      }
    },
    ...options,
  });
}

// Replaces the CPU timer, which a browser does not have. Python polls this buffer for a signal every 50 calls
// or loop iterations, so the number of polls measures its work. A slow or busy device therefore gets more time.
function makeTimer() {
  let [signal, interval, began, polls] = [0, Infinity, 0, 0];
  const restart = () => ([began, polls] = [performance.now(), 0]);
  python.setInterruptBuffer({
    get 0() {
      const intervals = (performance.now() - began) / interval;
      if (intervals < (++polls > POLLS_PER_MS * interval ? 1 : MAX_INTERVALS)) return 0;
      restart();
      return signal;
    },
    set 0(_) {},
  });
  return (number, seconds) => {
    [signal, interval] = [number, seconds * 1000 || Infinity];
    restart();
  };
}

// Above the limit, Python gets a MemoryError. Without a limit, the browser would close the whole tab.
function limitMemory() {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (this.buffer.byteLength + pages * PAGE_SIZE > MAX_MEMORY) throw new RangeError("Out of memory");
    return grow.call(this, pages);
  };
}

const tasks = {
  async startGrader(files, lab) {
    await boot(files, { _makeSnapshot: true });
    python.runPython(`from course.site.in_browser import child, grading; child.warm_up(${JSON.stringify(lab)})`);
    return new Blob([python.makeMemorySnapshot()]);
  },
  upgrade: (...given) => python.globals.get("grading").upgrade(...given),
  grade: (...given) => JSON.parse(python.globals.get("grading").grade(...given)),
  async startChild(files, memory) {
    await boot(files, { _loadSnapshot: memory.arrayBuffer() });
    limitMemory();
    python.globals.get("child").write_lab();
  },
  run(job) {
    try {
      python.globals.get("child").run(job, (line) => postMessage({ line }), makeTimer());
    } catch (error) {
      if (error.name !== "Exit") throw error; // a job always ends by leaving Python
    }
  },
};

onmessage = async ({ data: [task, ...given] }) => {
  try {
    postMessage({ result: await tasks[task](...given) });
  } catch (error) {
    postMessage({ error: String(error.message ?? error) });
  }
};
