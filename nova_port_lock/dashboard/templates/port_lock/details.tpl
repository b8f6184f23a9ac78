{% extends stock_page %}
{# Not named .html: `manage.py compress` can't follow a variable to the parent. #}

{% block page_header %}
  {{ block.super }}
  {% with summary=lock_summary %}{% if summary %}<div id="lock_summary" class="well well-sm">{{ summary }}</div>{% endif %}{% endwith %}
{% endblock %}
