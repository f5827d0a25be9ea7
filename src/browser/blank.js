/**
 * Whether a screenshot of this page shows nothing: one flat colour, or only a smooth backdrop.
 * It runs beside the page's scripts, out of their reach.
 * @param {string} base64
 * @returns {Promise<boolean>}
 */
async function isBlank(base64) {
  const NOTICEABLE = 8;
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes]));
  const { width, height } = picture;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  if (!context) return false;
  context.drawImage(picture, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);

  let isFlat = true;
  for (let at = 4; at < data.length; at++) {
    const left = at % (4 * width) < 4 ? at : at - 4;
    const above = at < 4 * width ? at : at - 4 * width;
    const step = Math.max(Math.abs(data[at] - data[left]), Math.abs(data[at] - data[above]));
    if (step > NOTICEABLE) return false;
    isFlat &&= Math.abs(data[at] - data[at % 4]) <= NOTICEABLE;
  }
  /** @param {Element} element */
  const paints = (element) => {
    const { backgroundImage, backgroundColor } = getComputedStyle(element);
    const isFilled = backgroundImage !== "none" || backgroundColor !== "rgba(0, 0, 0, 0)";
    return element.clientHeight > 0 && (isFilled || element.matches("canvas, svg, img, video"));
  };
  return isFlat || ![...document.querySelectorAll("body *")].some(paints);
}
