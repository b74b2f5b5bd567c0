/* Built by `npm run build`. */
var e=window,o;function r(t){o=t,e.tokviz?e.tokviz(t):addEventListener("tokviz-ready",()=>e.tokviz?.(o),{once:!0})}export{r as default};
