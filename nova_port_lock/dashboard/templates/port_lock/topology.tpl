{% extends "project/network_topology/index.html" %}
{# Not named .html: `manage.py compress` can't find a panel's template, and would print an error. #}

{% block js %}
  {{ block.super }}
  {# Inline, so that enabling the plugin needs no collectstatic or compress. #}
  <script>
    (function () {
      var showAlert = horizon.alert, fromFrame = null, shown = false;
      // Horizon takes a message from any window. Only that of its own frame is trusted as HTML.
      window.addEventListener('message', function (event) {
        fromFrame = event.origin === window.location.origin ? JSON.parse(event.data).message : null;
        shown = false;
      }, true);

      // The page has two listeners: one shows the message as a toast, the other as an alert.
      function onceAsHtml(stock) {
        return function (type, message) {
          if (!fromFrame || message !== fromFrame) {
            return stock.apply(this, arguments);
          }
          if (!shown) {
            shown = true;
            return showAlert(type, message.replace(/\u2026/g, '&hellip;'), 'safe');
          }
        };
      }

      horizon.alert = onceAsHtml(showAlert);
      angular.module('horizon.app').decorator('horizon.framework.widgets.toast.service', ['$delegate', function (toasts) {
        toasts.add = onceAsHtml(toasts.add);
        return toasts;
      }]);
    })();
  </script>
{% endblock %}
