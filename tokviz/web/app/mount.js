// The script of the component that every keystroke updates. Streamlit sends a component's script with each
// update, so this one only hands over to app.js, which another component has brought once.

/** @import { Component } from "./app.js" */

/** @type {Window & {tokviz?: (component: Component) => void}} */
const host = window;
/** @type {Component} */
let newest;

/** @param {Component} component */
export function render(component) {
  newest = component;
  if (host.tokviz) host.tokviz(component);
  else addEventListener("tokviz-ready", () => host.tokviz?.(newest), { once: true });
}
