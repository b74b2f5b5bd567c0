// The script of the component that every keystroke updates. Streamlit sends a component's script with each
// update, so this one only hands over to app.js, which another component has brought once.
let newest = null;

export function render(component) {
  newest = component;
  if (window.tokviz) window.tokviz.render(component);
  else addEventListener("tokviz-ready", () => window.tokviz.render(newest), { once: true });
}
