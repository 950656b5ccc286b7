from django.urls import path

from stepmark.team import join_views, settings_views, views

urlpatterns = [
    path("team", views.team, name="team"),
    path("team/invitations/<int:pk>/revoke", views.revoke, name="team-revoke"),
    path("team/<int:pk>/role", views.set_role, name="team-role"),
    path("team/<int:pk>/remove", views.remove, name="team-remove"),
    path("team/<int:pk>/restore", views.restore, name="team-restore"),
    path("team/<int:pk>/reset", views.reset, name="team-reset"),
    path("join/<str:token>", join_views.join, name="join"),
    path("settings", settings_views.settings, name="settings"),
]
