import { type Stroke, toPixels } from '../digits/strokes.js';

const INK = { colour: '#0f9d8f', pen: 28 };

function trace(context: CanvasRenderingContext2D, strokes: Stroke[]): void {
  Object.assign(context, { lineWidth: INK.pen, lineCap: 'round', lineJoin: 'round', strokeStyle: INK.colour });
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(stroke[0].x, stroke[0].y);
    for (const { x, y } of stroke) context.lineTo(x, y);
  }
  context.stroke();
}

/** Lets the visitor draw on the canvas, and hands over the 8 × 8 image as it changes. */
export function digitPad(canvas: HTMLCanvasElement, onDraw: (pixels: Float32Array) => void) {
  const context = canvas.getContext('2d')!;
  let strokes: Stroke[] = [];
  const erase = () => context.clearRect(0, 0, canvas.width, canvas.height);

  function extend({ offsetX, offsetY }: PointerEvent): void {
    const scale = canvas.width / canvas.clientWidth;
    strokes.at(-1)?.push({ x: offsetX * scale, y: offsetY * scale });
    erase();
    trace(context, strokes);
    onDraw(toPixels(strokes));
  }
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    strokes.push([]);
    extend(event);
  };
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId) && strokes.length > 0) extend(event);
  };

  /** Empties the pad, and shows `picture` on it if there is one. */
  return function reset(picture?: CanvasImageSource): void {
    strokes = [];
    erase();
    context.imageSmoothingEnabled = false;
    if (picture) context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  };
}
