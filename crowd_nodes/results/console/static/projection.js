// Between the ground and the image's pixels. The fields are those of the CrowdScene message.

const dot = (first, second) => first.reduce((sum, value, axis) => sum + value * second[axis], 0);
const cross = ([a, b, c], [d, e, f]) => [b * f - c * e, c * d - a * f, a * e - b * d];
// Farther than this many times the camera's height, a pixel is taken for the horizon.
const MOST_HEIGHTS = 60;

export function toPixel({ ray_from_ground: matrix, intrinsics: [fx, fy, cx, cy], lens_radius, lens_angles }, ground) {
  const [x, y, z] = matrix.map((row) => dot(row, [...ground, 1]));
  const across = Math.hypot(x, y) || 1e-12;
  const angle = Math.atan2(across, z);
  const [last, widest] = [lens_angles.length - 1, lens_angles.at(-1)];
  const above = lens_angles.findIndex((each) => each > angle);
  // Past the corners, a place only has to land outside the picture, and on the right side of it.
  const step = above > 0
    ? above - (lens_angles[above] - angle) / (lens_angles[above] - lens_angles[above - 1])
    : last * Math.max(1, Math.tan(Math.min(angle, 1.5)) / Math.tan(widest));
  const scale = (lens_radius * step) / last / across;
  return [cx + fx * x * scale, cy + fy * y * scale];
}

// Null in the sky.
export function toGround({ ray_from_ground: matrix, intrinsics: [fx, fy, cx, cy], lens_radius, lens_angles }, [u, v]) {
  const [x, y] = [(u - cx) / fx, (v - cy) / fy];
  const radius = Math.hypot(x, y) || 1e-12;
  const step = (radius / lens_radius) * (lens_angles.length - 1);
  const below = Math.min(Math.floor(step), lens_angles.length - 2);
  const angle = lens_angles[below] + (step - below) * (lens_angles[below + 1] - lens_angles[below]);
  const ray = [(x / radius) * Math.sin(angle), (y / radius) * Math.sin(angle), Math.cos(angle)];
  const [east, north, origin] = [0, 1, 2].map((column) => matrix.map((row) => row[column]));
  const descent = -dot(cross(east, north), ray);
  if (descent < 1 / MOST_HEIGHTS) return null;
  return [cross(north, origin), cross(origin, east)].map((row) => -dot(row, ray) / descent);
}
