import type { Span } from "./recording";

const shortestView = 20; // In nanoseconds.

/** The part of a window that is in view, and where on the canvas it is drawn. */
export class Viewport implements Span {
  start: number;
  end: number;
  /** The plot's left edge and its width, in CSS pixels. The tracks' names are left of it. */
  left = 0;
  width = 1;

  constructor(readonly bounds: Span) {
    [this.start, this.end] = [bounds.start, bounds.end];
  }

  get length(): number {
    return this.end - this.start;
  }

  get showsAll(): boolean {
    return this.length >= 0.9999 * (this.bounds.end - this.bounds.start);
  }

  get timePerPixel(): number {
    return this.length / this.width;
  }

  x(time: number): number {
    return this.left + (time - this.start) / this.timePerPixel;
  }

  time(x: number): number {
    return this.start + (x - this.left) * this.timePerPixel;
  }

  /** Shows a span, or the nearest one within the bounds. */
  moveTo(start: number, length: number): void {
    length = Math.min(Math.max(length, shortestView), this.bounds.end - this.bounds.start);
    this.start = Math.min(Math.max(start, this.bounds.start), this.bounds.end - length);
    this.end = this.start + length;
  }

  /** Multiplies the length in view, and keeps one time where it is. */
  zoom(factor: number, around = (this.start + this.end) / 2): void {
    factor = Math.max(factor, shortestView / this.length);
    this.moveTo(around - (around - this.start) * factor, this.length * factor);
  }

  showAll(): void {
    this.moveTo(this.bounds.start, Infinity);
  }

  pan(pixels: number): void {
    this.moveTo(this.start + pixels * this.timePerPixel, this.length);
  }

  /** Centres a span, so that it takes a share of the width. */
  frame({ start, end }: Span, share: number): void {
    const length = Math.max(end - start, 1000) / share;
    this.moveTo((start + end - length) / 2, length);
  }

  overlaps({ start, end }: Span): boolean {
    return start <= this.end && end >= this.start;
  }
}
