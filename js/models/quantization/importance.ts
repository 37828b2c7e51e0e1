// Guesses from a matrix alone which of its columns meet large inputs, and so must be rounded with most care.

/** Fewer rows than the first say nothing about their columns, and more than the second say nothing new. */
const [LEAST_ROWS, ENOUGH_ROWS] = [32, 2048];

const averageOf = (values: Float64Array) => values.reduce((sum, value) => sum + value) / values.length;
const square = (value: number) => value * value;

/**
 * A transformer has a few inputs that are hundreds of times the rest, and training marks their columns: the weights
 * hardly vary, or are large on the whole, or are small but for a few. Overrating an ordinary column costs little.
 */
export class ColumnImportance {
  private rows = 0;
  private guess!: Float64Array;
  private readonly sums: Float64Array;
  private readonly squares: Float64Array;
  private readonly deviations: Float64Array;

  constructor(private readonly columns: number) {
    [this.sums, this.squares, this.deviations] = [0, 1, 2].map(() => new Float64Array(columns));
  }

  /** Takes in more rows, and returns each column's importance by the rows so far. */
  update(rows: Float32Array): Float64Array {
    if (this.rows < ENOUGH_ROWS) this.guess = this.takeIn(rows);
    return this.guess;
  }

  private takeIn(rows: Float32Array): Float64Array {
    const { columns, sums, squares, deviations } = this;
    const count = (this.rows += rows.length / columns);
    for (let start = 0; start < rows.length; start += columns) {
      for (let column = 0; column < columns; column++) {
        const value = rows[start + column];
        sums[column] += value;
        squares[column] += value * value;
      }
    }
    const means = sums.map((sum) => sum / count);
    for (let start = 0; start < rows.length; start += columns) {
      for (let column = 0; column < columns; column++) {
        deviations[column] += Math.abs(rows[start + column] - means[column]);
      }
    }
    const sizes = squares.map((sum) => Math.sqrt(sum / count));
    const [usualDeviation, usualSize] = [averageOf(deviations), averageOf(sizes)];
    if (count < LEAST_ROWS || usualDeviation === 0) return means.fill(1);
    return means.map((mean, column) => {
      const steady = 1 / (square(square(deviations[column] / usualDeviation)) + 4e-4);
      const large = square(square(sizes[column] / usualSize));
      // The standard deviation over the mean one: 1.25 for normal weights, and more with outliers.
      const tails = Math.sqrt(square(sizes[column]) - square(mean)) / (deviations[column] / count);
      return (steady + large) * (tails > 1 && tails < Infinity ? tails * square(tails) : 1);
    });
  }
}
