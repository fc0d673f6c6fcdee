// Events too narrow to see. A bin with any is tinted, its bar rises with their share of its time,
// and a red cap marks one that took far longer than its neighbours.
import { BINS, binsOf, type Bin, type Tile } from "../api/tile";
import type { Scale } from "../state/range";
import type { Piece } from "../state/tiles";
import type { Inks, Surface } from "./canvas";
import { paintOf, rgbOf, type Rgb } from "./colors";

export type BinStyle = "spans" | "marks" | "activity";

const TINT = 80;
/** A bin with no neighbour would be missed at that. */
const LONE_TINT = 190;
const CAP_HEIGHT = 3;

/** A picture for each tile of the last frame, since panning only moves them. */
export class BinPictures {
  private kept = new Map<Tile, Picture>();
  private used = new Map<Tile, Picture>();

  startFrame(): void {
    this.kept = this.used;
    this.used = new Map();
  }

  get(tile: Tile, style: BinStyle, height: number, inks: Inks): HTMLCanvasElement {
    let picture = this.used.get(tile) ?? this.kept.get(tile);
    if (picture?.inks !== inks || picture.canvas.height !== height)
      picture = { canvas: paintPicture(tile, style, height, inks), inks };
    this.used.set(tile, picture);
    return picture.canvas;
  }
}

interface Picture {
  canvas: HTMLCanvasElement;
  inks: Inks;
}

function rgbOfInk(ink: string): Rgb {
  return rgbOf(parseInt(ink.slice(1), 16));
}

function fullnessOf(bin: Bin, style: BinStyle): number {
  return style === "marks" ? 0.55 + Math.log10(Math.max(bin.count, 1)) / 6 : bin.busy;
}

function paintPicture(tile: Tile, style: BinStyle, height: number, inks: Inks): HTMLCanvasElement {
  const image = new ImageData(BINS, height);
  const { data } = image;
  const fill = (x: number, top: number, bottom: number, rgb: Rgb, alpha: number): void => {
    for (let at = 4 * (top * BINS + x); at < 4 * bottom * BINS; at += 4 * BINS) {
      data[at] = rgb[0];
      data[at + 1] = rgb[1];
      data[at + 2] = rgb[2];
      data[at + 3] = alpha;
    }
  };
  const [neutral, outlier] = [rgbOfInk(inks.activity), rgbOfInk(inks.outlier)];
  const bins = binsOf(tile);
  for (const [at, bin] of bins.entries()) {
    const isLone = bins[at - 1]?.index !== bin.index - 1 && bins[at + 1]?.index !== bin.index + 1;
    const isPlain = style === "activity" || (style === "marks" && !bin.look.color);
    const rgb = isPlain ? neutral : paintOf(bin.look, inks.isDark).strong;
    const bar = Math.min(Math.max(Math.round(fullnessOf(bin, style) * height), 2), height);
    fill(bin.index, 0, height - bar, rgb, isLone ? LONE_TINT : TINT);
    fill(bin.index, height - bar, height, rgb, 255);
    if (bin.hasOutlier && height > 2 * CAP_HEIGHT) {
      fill(bin.index, 0, height, rgb, 255);
      for (let x = Math.max(bin.index - 1, 0); x <= Math.min(bin.index + 1, BINS - 1); x++)
        fill(x, 0, CAP_HEIGHT, outlier, 255);
    }
  }
  const canvas = document.createElement("canvas");
  Object.assign(canvas, { width: BINS, height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

export function paintBins(
  { context, inks }: Surface,
  pictures: BinPictures,
  scale: Scale,
  { tile, from, to }: Piece,
  place: { style: BinStyle; y: number; height: number },
): void {
  if (!tile.packedBins.length) return;
  const [left, right] = [Math.round(scale.x(from)), Math.round(scale.x(to))];
  const { style, y, height } = place;
  const picture = pictures.get(tile, style, height, inks);
  const [first, count] = [(from - tile.start) / tile.binWidth, (to - from) / tile.binWidth];
  context.drawImage(picture, first, 0, count, height, left, y, right - left, height);
}
