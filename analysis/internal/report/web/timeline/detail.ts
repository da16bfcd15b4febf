import { Recording, type Span } from "./recording";
import type { Scene } from "./scene";
import type { Host } from "./timeline";

/** How many milliseconds the view must rest before its detail is fetched. */
const restFor = 150;

/** Fetches the part of the window that is in view, when the user has zoomed in on merged events. */
export class DetailLoader {
  /** The window that the scene's detail was fetched for. */
  loaded?: Span;
  private wanted?: Span;
  private timer?: ReturnType<typeof setTimeout>;
  private failure?: string;

  constructor(
    private readonly scene: Scene,
    private readonly host: Host | undefined,
    private readonly done: () => void,
  ) {}

  /** Asks for the detail that the view lacks, and returns what to tell the user about it. */
  follow(): string {
    const { scene, host } = this;
    if (!scene.lacksDetail()) return "";
    if (!host) return "Short events are merged here. A query with a shorter window shows each.";
    const { start, end, length } = scene.view;
    const window = { start: Math.floor(Math.max(start - length / 2, scene.whole.start)), end: Math.ceil(Math.min(end + length / 2, scene.whole.end)) };
    // A window that is not much shorter than the present one would be merged just the same.
    if (window.end - window.start > 0.6 * (scene.recording.end - scene.recording.start)) return "Short events are merged here. Zoom in to see each.";
    if (window.start !== this.wanted?.start || window.end !== this.wanted.end) {
      this.cancel();
      [this.wanted, this.failure] = [window, undefined];
      this.timer = setTimeout(() => void this.load(host, window), restFor);
    }
    return this.failure ?? "Loading the short events that are merged here…";
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.wanted = undefined;
  }

  private async load(host: Host, window: Span): Promise<void> {
    try {
      const data = await host.fetch(window);
      if (window !== this.wanted) return;
      if (data) [this.scene.detail, this.loaded] = [new Recording(data), window];
      else this.failure = "The trace no longer has these events.";
    } catch (error) {
      this.failure = `The merged events could not be loaded: ${error instanceof Error ? error.message : String(error)}`;
    }
    this.done();
  }
}
